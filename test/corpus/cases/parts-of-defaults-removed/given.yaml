apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: gates.NS.example.com
spec:
  group: NS.example.com
  scope: Namespaced
  names: {kind: Gate, plural: gates}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                host: {type: string}
                targets:
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [name]
                  default: [{name: log}, {name: audit}]
                  items:
                    type: object
                    required: [name]
                    properties:
                      name: {type: string}
                policy:
                  type: object
                  default: {limits: {rate: 5, burst: 0}}
                  properties:
                    limits: {type: object, additionalProperties: {type: integer}}

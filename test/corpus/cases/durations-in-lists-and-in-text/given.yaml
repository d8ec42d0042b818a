apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: probes.NS.example.com
spec:
  group: NS.example.com
  scope: Namespaced
  names: {kind: Probe, plural: probes}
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
                steps: {type: array, items: {type: object, properties: {wait: {type: string}}}}
                extra: {type: object, x-kubernetes-preserve-unknown-fields: true}

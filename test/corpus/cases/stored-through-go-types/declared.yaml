apiVersion: v1
kind: PodTemplate
metadata:
  name: web
template:
  spec:
    securityContext: {supplementalGroups: [null]}
    imagePullSecrets: [{name: registry}, null]
    containers: [{name: run, image: "registry.example.com/run:1", args: [a, null]}]
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: builder
secrets: [{apiVersion: v1, kind: Secret, name: registry}]
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: counters.NS.example.com
spec:
  group: NS.example.com
  scope: Namespaced
  names: {kind: Counter, plural: counters}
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
                start: {type: integer, minimum: -9223372036854775807, multipleOf: 9007199254740993}

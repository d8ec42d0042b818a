#!/usr/bin/env bash
# The source leaves a struct to its schema default, and somebody removes one field of it; the live value is no longer the default, so it is drift.
source "$(dirname "$0")/../prelude.sh"

cat >crd.yaml <<YAML
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: upstreams.$ns.example.com
spec:
  group: $ns.example.com
  scope: Namespaced
  names: {kind: Upstream, plural: upstreams}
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
                tls:
                  type: object
                  default: {verify: true, minVersion: "1.3"}
                  properties:
                    verify: {type: boolean}
                    minVersion: {type: string}
YAML
printf '%s\n' --- "{apiVersion: $ns.example.com/v1, kind: Upstream, metadata: {name: main}, spec: {host: shop}}" >app.yaml
stage kubectl apply -f crd.yaml
stage established crd.yaml
sleep 2
stage kubectl -n "$ns" apply -f app.yaml
stage $KUBEDRIFT diff -f app.yaml -n "$ns" 2>/dev/null
stage kubectl -n "$ns" patch "upstreams.$ns.example.com/main" --type=merge -p '{"spec":{"tls":{"verify":null}}}'
$KUBEDRIFT diff -f app.yaml -n "$ns" >/dev/null 2>&1; code=$?
(( code == 2 )) || wrong "exit $code for $(kubectl -n "$ns" get -f app.yaml -o 'jsonpath={.spec}')"
echo right

apiVersion: v1
kind: Pod
metadata:
  name: test-connection
  annotations:
    helm.sh/hook: test
spec:
  restartPolicy: Never
  containers: [{name: run, image: "registry.example.com/run:1"}]
---
apiVersion: batch/v1
kind: Job
metadata:
  name: seed
  annotations:
    helm.sh/hook: post-install
spec:
  template:
    spec:
      restartPolicy: Never
      containers: [{name: run, image: "registry.example.com/run:2"}]
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: scratch
  annotations:
    helm.sh/hook: pre-upgrade
    helm.sh/hook-delete-policy: before-hook-creation, hook-succeeded
data: {mode: quiet}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
  annotations:
    helm.sh/hook: pre-install, pre-upgrade
data: {mode: quiet}

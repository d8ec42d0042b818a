apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
data: {mode: quiet}
---
apiVersion: batch/v1
kind: Job
metadata:
  generateName: run-
spec:
  template:
    spec:
      restartPolicy: Never
      containers: [{name: run, image: "registry.example.com/run:1"}]
---
apiVersion: batch/v1
kind: Job
metadata:
  generateName: run-
spec:
  template:
    spec:
      restartPolicy: Never
      containers: [{name: run, image: "registry.example.com/run:2"}]
---
kind: ConfigMap
apiVersion: v1
data: {mode: quiet}
metadata: {namespace: NS, name: settings}

apiVersion: batch/v1
kind: Job
metadata:
  name: running
spec:
  ttlSecondsAfterFinished: 600
  template:
    spec:
      restartPolicy: Never
      containers: [{name: run, image: "registry.example.com/run:1"}]
---
apiVersion: batch/v1
kind: Job
metadata:
  name: finished
spec:
  ttlSecondsAfterFinished: 600
  template:
    spec:
      restartPolicy: Never
      containers: [{name: run, image: "registry.example.com/run:1"}]
---
apiVersion: batch/v1
kind: Job
metadata:
  name: kept
spec:
  template:
    spec:
      restartPolicy: Never
      containers: [{name: run, image: "registry.example.com/run:1"}]

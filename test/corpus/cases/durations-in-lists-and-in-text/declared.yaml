apiVersion: NS.example.com/v1
kind: Probe
metadata:
  name: web
spec:
  steps: [{wait: 90m}, {wait: 0.5s}]
  extra: {timeout: 300s, idle: "0"}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
data: {mode: 1h}

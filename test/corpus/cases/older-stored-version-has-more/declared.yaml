apiVersion: NS.example.com/v2
kind: Mirror
metadata:
  name: main
spec:
  targets: [{name: a}, {name: b}]

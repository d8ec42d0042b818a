apiVersion: NS.example.com/v1
kind: Gate
metadata:
  name: main
spec: {host: shop}

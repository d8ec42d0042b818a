apiVersion: autoscaling/v1
kind: HorizontalPodAutoscaler
metadata:
  name: both
  annotations:
    autoscaling.alpha.kubernetes.io/metrics: '[{"type": "Resource", "resource": {"name": "cpu", "targetAverageUtilization": 60}}, {"type": "Resource", "resource": {"name": "memory", "targetAverageValue": "1024Mi"}}]'
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: both}
  maxReplicas: 4
---
apiVersion: autoscaling/v1
kind: HorizontalPodAutoscaler
metadata:
  name: alone
  annotations:
    autoscaling.alpha.kubernetes.io/metrics: '[{"type": "Resource", "resource": {"name": "cpu", "targetAverageUtilization": 60}}]'
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: alone}
  maxReplicas: 4
---
apiVersion: autoscaling/v1
kind: HorizontalPodAutoscaler
metadata:
  name: removed
  annotations:
    autoscaling.alpha.kubernetes.io/metrics: '[{"type": "Resource", "resource": {"name": "cpu", "targetAverageUtilization": 60}}, {"type": "Resource", "resource": {"name": "memory", "targetAverageValue": "1024Mi"}}]'
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: removed}
  maxReplicas: 4
---
apiVersion: autoscaling/v1
kind: HorizontalPodAutoscaler
metadata:
  name: raised
  annotations:
    autoscaling.alpha.kubernetes.io/metrics: '[{"type": "Resource", "resource": {"name": "cpu", "targetAverageUtilization": 60}}]'
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: raised}
  maxReplicas: 4
---
apiVersion: autoscaling/v1
kind: HorizontalPodAutoscaler
metadata:
  name: added
  annotations:
    autoscaling.alpha.kubernetes.io/metrics: '[{"type": "Resource", "resource": {"name": "memory", "targetAverageValue": "1024Mi"}}]'
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: added}
  maxReplicas: 4

apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: artifactd
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: artifactd}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: artifactd
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: artifactd}
  minReplicas: 2
  maxReplicas: 10
  metrics:
    - type: ContainerResource
      containerResource:
        name: cpu
        container: artifactd
        target: {type: Utilization, averageUtilization: 80}

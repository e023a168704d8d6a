apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: gateway
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: gateway }
  minReplicas: 3
  maxReplicas: 30
  metrics:
    # Agents are the gateway's children, so a pod's memory follows their number. A full pod uses 75%.
    - type: ContainerResource
      containerResource:
        container: gateway
        name: memory
        target: { type: Utilization, averageUtilization: 50 }
    - type: ContainerResource
      containerResource:
        container: gateway
        name: cpu
        target: { type: Utilization, averageUtilization: 70 }
  behavior:
    scaleDown:
      stabilizationWindowSeconds: 900
      policies:
        - { type: Percent, value: 10, periodSeconds: 600 }

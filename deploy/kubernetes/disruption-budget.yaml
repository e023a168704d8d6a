apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: gateway
spec:
  # The others must have room for the conversations of those that drain. It rounds up.
  maxUnavailable: 10%
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: { app: acp-elements-gateway }

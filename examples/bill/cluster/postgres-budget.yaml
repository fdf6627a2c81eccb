apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: postgres
  namespace: data
spec:
  minAvailable: 2
  selector:
    matchLabels: {app: postgres}

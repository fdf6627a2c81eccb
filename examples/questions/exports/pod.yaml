apiVersion: v1
kind: Pod
metadata:
  name: report
  namespace: analytics
spec:
  nodeSelector:
    kubernetes.io/arch: arm64
  containers:
    - name: report
      image: example.com/report:1.0.0
status:
  phase: Pending

apiVersion: apps/v1
kind: Deployment
metadata:
  name: search
spec:
  replicas: 3
  selector:
    matchLabels:
      app: search
  template:
    metadata:
      labels:
        app: search
    spec:
      nodeSelector:
        karpenter.sh/nodepool: general
      containers:
        - name: search
          image: example.com/search:4.2.0
          resources:
            requests:
              memory: 40Gi

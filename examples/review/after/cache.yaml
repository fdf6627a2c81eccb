apiVersion: apps/v1
kind: Deployment
metadata:
  name: cache
spec:
  replicas: 20
  selector:
    matchLabels:
      app: cache
  template:
    metadata:
      labels:
        app: cache
    spec:
      nodeSelector:
        karpenter.sh/nodepool: general
      containers:
        - name: cache
          image: example.com/cache:7.4.0
          resources:
            requests:
              memory: 24Gi

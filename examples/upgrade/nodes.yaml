apiVersion: karpenter.sh/v1beta1
kind: NodePool
metadata:
  name: general
spec:
  limits:
    cpu: 1000
  template:
    spec:
      nodeClassRef:
        name: default
      kubelet:
        maxPods: 58 # the subnets are small
      requirements:
        - key: karpenter.k8s.aws/instance-category
          operator: In
          values: [c, m, r]
---
apiVersion: karpenter.k8s.aws/v1beta1
kind: EC2NodeClass
metadata:
  name: default
spec:
  role: prod-nodes
  amiFamily: AL2023
  amiSelectorTerms:
    - id: ami-0123456789abcdef0
  subnetSelectorTerms:
    - tags:
        karpenter.sh/discovery: prod
  securityGroupSelectorTerms:
    - tags:
        karpenter.sh/discovery: prod

id: nodepool/limit-too-low
severity: error
summary: A pool's limits leave no room for a node, or for the pods that need it.
why: >-
  Karpenter launches a type only if its whole capacity fits under the limits, and a memory limit without a unit is in
  bytes. A limit of zero is taken to be deliberate. It is a warning when the pods that no other pool can take request
  more than a limit.
fix: raise the limit
check: limits.limit_too_low
examples:
  bad: |
    apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata: {name: general}
    spec:
      limits: {memory: 1000}
      template:
        spec:
          nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
          requirements: []
  good: |
    apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata: {name: general}
    spec:
      limits: {memory: 1000Gi}
      template:
        spec:
          nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
          requirements: []

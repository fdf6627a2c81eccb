id: disruption/blocked-by-pdb
severity: warning
summary: A PodDisruptionBudget keeps a pool's nodes from ever being drained.
why: >-
  Karpenter neither consolidates nor replaces a node while one of its pods cannot be evicted, so the node misses every
  AMI update. That is so when a budget allows no eviction at the workload's replicas, or at its autoscaler's minimum,
  and when two budgets select one pod. The rule fires only if a pool can launch a node for the workload.
fix: >-
  write maxUnavailable: 1, or run more replicas
references:
  - https://github.com/kubernetes-sigs/karpenter/issues/2600
check: pods.blocked_by_pdb
examples:
  bad: |
    apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata: {name: general}
    spec:
      template:
        spec:
          nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
          requirements: []
    ---
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: api}
    spec:
      replicas: 1
      template:
        metadata: {labels: {app: api}}
        spec:
          containers: [{name: api, image: example.com/api}]
    ---
    apiVersion: policy/v1
    kind: PodDisruptionBudget
    metadata: {name: api}
    spec:
      minAvailable: 1
      selector: {matchLabels: {app: api}}
  good: |
    apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata: {name: general}
    spec:
      template:
        spec:
          nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
          requirements: []
    ---
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: api}
    spec:
      replicas: 1
      template:
        metadata: {labels: {app: api}}
        spec:
          containers: [{name: api, image: example.com/api}]
    ---
    apiVersion: policy/v1
    kind: PodDisruptionBudget
    metadata: {name: api}
    spec:
      maxUnavailable: 1
      selector: {matchLabels: {app: api}}

id: nodepool/untainted-accelerator
severity: warning
summary: Ordinary pods would launch a node with a GPU.
why: >-
  Karpenter takes the first pool that suits a pod, by weight, and never compares the prices of two pools. Without a
  taint, a pool of accelerated types suits every pod.
fix: give the pool a taint such as nvidia.com/gpu with the effect NoSchedule
check: accelerators.untainted
examples:
  bad: |
    apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata: {name: general}
    spec:
      template:
        spec:
          nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
          requirements: [{key: karpenter.k8s.aws/instance-family, operator: In, values: [m6i]}]
    ---
    apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata: {name: gpu}
    spec:
      weight: 50
      template:
        spec:
          nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
          requirements: [{key: karpenter.k8s.aws/instance-family, operator: In, values: [g5]}]
  good: |
    apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata: {name: general}
    spec:
      template:
        spec:
          nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
          requirements: [{key: karpenter.k8s.aws/instance-family, operator: In, values: [m6i]}]
    ---
    apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata: {name: gpu}
    spec:
      weight: 50
      template:
        spec:
          nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
          taints: [{key: nvidia.com/gpu, effect: NoSchedule}]
          requirements: [{key: karpenter.k8s.aws/instance-family, operator: In, values: [g5]}]

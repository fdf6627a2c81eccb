id: budget/unlimited-outside-window
severity: warning
summary: A reason for disruption is limited only by scheduled budgets.
why: >-
  A scheduled budget does not confine disruption to its window. When no budget is active there is no limit at all.
fix: >-
  add a budget without a schedule, such as nodes: 10%; to confine disruption to a window, schedule nodes: "0" for
  the other hours
references:
  - https://github.com/aws/karpenter-provider-aws/issues/8290
  - https://github.com/aws/karpenter-provider-aws/issues/7842
check: schedules.unlimited_outside_window
examples:
  bad: |
    apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata: {name: general}
    spec:
      disruption:
        consolidateAfter: 1m
        budgets:
          - {nodes: "1", schedule: "0 2 * * *", duration: 3h}
      template:
        spec:
          nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
          requirements: []
  good: |
    apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata: {name: general}
    spec:
      disruption:
        consolidateAfter: 1m
        budgets:
          - {nodes: "1"}
          - {nodes: "0", schedule: "0 5 * * *", duration: 21h}
      template:
        spec:
          nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
          requirements: []

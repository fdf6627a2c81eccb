id: budget/never-lifts
severity: warning
summary: Zero budgets leave no gap, or keep a window shut.
why: >-
  The windows, alone or together, cover every minute, so drifted and empty nodes are never replaced. A zero budget
  without a schedule is taken to be deliberate, unless it stands beside a window that it never lets open.
fix: >-
  shorten the duration; to stop disruption for good, write nodes: "0" without a schedule
check: schedules.never_lifts
examples:
  bad: |
    apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata: {name: general}
    spec:
      disruption:
        consolidateAfter: 1m
        budgets:
          - {nodes: 10%}
          - {nodes: "0", schedule: "@daily", duration: 24h}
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
          - {nodes: 10%}
          - {nodes: "0", schedule: "@daily", duration: 20h}
      template:
        spec:
          nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
          requirements: []

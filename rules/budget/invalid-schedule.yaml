id: budget/invalid-schedule
severity: error
summary: Karpenter cannot read a budget's schedule.
why: >-
  The API server checks only that there are five fields. While one schedule is invalid, no node of the pool is
  disrupted. Sunday is 0, never 7, and a range cannot wrap around.
fix: write five cron fields in UTC, such as "0 9 * * mon-fri"
references:
  - https://github.com/aws/karpenter-provider-aws/issues/7562
  - https://github.com/kubernetes-sigs/karpenter/issues/1866
check: schedules.invalid_schedule
supersedes: [schema/invalid]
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
          - {nodes: "0", schedule: "0 0 * * sat-sun", duration: 24h}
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
          - {nodes: "0", schedule: "0 0 * * sat,sun", duration: 24h}
      template:
        spec:
          nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
          requirements: []

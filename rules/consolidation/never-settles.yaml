id: consolidation/never-settles
severity: warning
summary: A CronJob on a pool runs more often than the pool's consolidateAfter.
why: >-
  A node is consolidated only once no pod has come or gone for consolidateAfter. A node that keeps getting the CronJob's
  pods never has that quiet time, however little it is used.
fix: make consolidateAfter shorter than the time between two runs, or give the CronJob a pool of its own
check: timers.never_settles
examples:
  bad: |
    apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata: {name: general}
    spec:
      disruption: {consolidateAfter: 1h}
      template:
        spec:
          nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
          requirements: [{key: karpenter.k8s.aws/instance-family, operator: In, values: [m6i]}]
    ---
    apiVersion: batch/v1
    kind: CronJob
    metadata: {name: refresh}
    spec:
      schedule: "*/10 * * * *"
      jobTemplate:
        spec:
          template:
            spec:
              nodeSelector: {karpenter.sh/nodepool: general}
              containers: [{name: refresh, image: example.com/refresh}]
  good: |
    apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata: {name: general}
    spec:
      disruption: {consolidateAfter: 2m}
      template:
        spec:
          nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
          requirements: [{key: karpenter.k8s.aws/instance-family, operator: In, values: [m6i]}]
    ---
    apiVersion: batch/v1
    kind: CronJob
    metadata: {name: refresh}
    spec:
      schedule: "*/10 * * * *"
      jobTemplate:
        spec:
          template:
            spec:
              nodeSelector: {karpenter.sh/nodepool: general}
              containers: [{name: refresh, image: example.com/refresh}]

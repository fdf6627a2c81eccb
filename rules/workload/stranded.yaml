id: workload/stranded
severity: error
summary: This change leaves a workload with no pool.
why: >-
  A pool could launch a node for it before, and none can now. Its pods run on until their nodes are replaced, so the
  outage may come days after the change.
fix: change the workload in the same commit, or keep a pool for it
check: needs_a_pool.stranded
needs: [base]
supersedes: [workload/unschedulable]
examples:
  base: |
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
      template:
        spec:
          nodeSelector: {karpenter.sh/nodepool: general}
          containers: [{name: api, image: example.com/api}]
  bad: |
    apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata: {name: general}
    spec:
      template:
        spec:
          nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
          requirements: []
          taints: [{key: dedicated, value: batch, effect: NoSchedule}]
    ---
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: api}
    spec:
      template:
        spec:
          nodeSelector: {karpenter.sh/nodepool: general}
          containers: [{name: api, image: example.com/api}]
  good: |
    apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata: {name: general}
    spec:
      template:
        spec:
          nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
          requirements: []
          taints: [{key: dedicated, value: batch, effect: NoSchedule}]
    ---
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: api}
    spec:
      template:
        spec:
          nodeSelector: {karpenter.sh/nodepool: general}
          tolerations: [{key: dedicated, operator: Exists}]
          containers: [{name: api, image: example.com/api}]

id: workload/unschedulable
severity: error
summary: No pool can launch a node for a workload.
why: >-
  Its pods stay Pending. karplint schedules one pod in an empty cluster, as Karpenter would. A cluster may have nodes
  that are not Karpenter's, so a workload is reported only if it selects one of Karpenter's labels or a label that a
  pool gives, or if other-nodes, Terraform or eksctl says what else there is. Karpenter's own controller is then
  checked against those nodes too, and needs one for each replica.
fix: change the workload or the pool, so that they fit
check: needs_a_pool.unschedulable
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
      template:
        spec:
          nodeSelector: {karpenter.sh/nodepool: genral}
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
    ---
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: api}
    spec:
      template:
        spec:
          nodeSelector: {karpenter.sh/nodepool: general}
          containers: [{name: api, image: example.com/api}]

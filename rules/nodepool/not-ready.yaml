id: nodepool/not-ready
severity: error
summary: Karpenter's own validation rejects a pool that the API server accepts.
why: >-
  A repeated taint, an invalid label, or (from 1.5) a capacity type with no known value leaves the pool not ready,
  so it launches nothing. A duration that Go cannot read breaks the controller's view of all pools.
fix: correct the value
references:
  - https://github.com/kubernetes-sigs/karpenter/blob/v1.14.1/pkg/apis/v1/nodepool_validation.go
check: readiness.not_ready
examples:
  karpenter-version: "1.14.1"
  bad: |
    apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata: {name: general}
    spec:
      template:
        spec:
          nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
          requirements:
            - {key: karpenter.sh/capacity-type, operator: In, values: [ondemand]}
  good: |
    apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata: {name: general}
    spec:
      template:
        spec:
          nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
          requirements:
            - {key: karpenter.sh/capacity-type, operator: In, values: [on-demand]}

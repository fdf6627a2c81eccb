id: nodepool/no-effect
severity: warning
summary: A setting of a pool is accepted, and does nothing.
why: >-
  Any key under limits is taken for a resource, even a field of the pool that is indented too far. Any unknown key in
  a requirement is taken for a label of your own, even a well-known one under the wrong prefix or another provider's.
  The pool then has no such weight, limit or restriction.
fix: move the field, or correct the key
check: no_effect.no_effect
examples:
  bad: |
    apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata: {name: general}
    spec:
      limits:
        cpu: "64"
        weight: 30
      template:
        spec:
          nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
          requirements: []
  good: |
    apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata: {name: general}
    spec:
      limits:
        cpu: "64"
      weight: 30
      template:
        spec:
          nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
          requirements: []

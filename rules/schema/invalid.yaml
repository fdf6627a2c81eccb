id: schema/invalid
severity: error
summary: The API server refuses an object.
why: >-
  It breaks the schema or a cross-field rule in this release's CRD. One refused object stalls the whole sync.
fix: correct the field
check: admission.invalid
supersedes: [schema/unknown-field, sync/never-synced, sync/refused]
examples:
  karpenter-version: "1.14.1"
  bad: |
    apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata: {name: general}
    spec:
      disruption:
        consolidateAfter: 1m
        budgets:
          - {nodes: 0}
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
          - {nodes: "0"}
      template:
        spec:
          nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
          requirements: []

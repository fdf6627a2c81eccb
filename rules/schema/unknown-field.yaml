id: schema/unknown-field
severity: error
summary: A field is not in this release's CRD.
why: >-
  The API server drops it, so it has no effect; kubectl's strict validation refuses the object instead.
fix: remove the field
check: unknown_fields.unknown_field
supersedes: [sync/never-synced, sync/refused]
examples:
  karpenter-version: "1.14.1"
  bad: |
    apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata: {name: general}
    spec:
      limit: {cpu: 100}
      template:
        spec:
          nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
          requirements: []
  good: |
    apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata: {name: general}
    spec:
      limits: {cpu: 100}
      template:
        spec:
          nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
          requirements: []

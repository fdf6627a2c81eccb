id: schema/immutable
severity: error
summary: The API server refuses this update.
why: >-
  The CRDs forbid changing a class's role (up to 1.6), a pool's class group and kind (from 1.1), whether a pool has
  replicas, and a NodeClaim's spec.
fix: create a new object under another name, and move the workloads to it
check: admission.immutable
needs: [base, live]
examples:
  base: |
    apiVersion: karpenter.k8s.aws/v1
    kind: EC2NodeClass
    metadata: {name: default}
    spec:
      role: nodes
      amiSelectorTerms: [{alias: al2023@v20250101}]
      subnetSelectorTerms: [{id: subnet-1}]
      securityGroupSelectorTerms: [{id: sg-1}]
  manifests: |
    apiVersion: karpenter.k8s.aws/v1
    kind: EC2NodeClass
    metadata: {name: default}
    spec:
      role: other
      amiSelectorTerms: [{alias: al2023@v20250101}]
      subnetSelectorTerms: [{id: subnet-1}]
      securityGroupSelectorTerms: [{id: sg-1}]
  bad:
    karpenter-version: "1.6.0"
  good:
    karpenter-version: "1.7.0"

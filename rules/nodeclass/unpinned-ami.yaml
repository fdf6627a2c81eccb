id: nodeclass/unpinned-ami
severity: info
summary: A class follows the latest AMI.
why: >-
  Nodes are replaced whenever a new AMI is published, in every cluster at once and untested. Windows AMIs cannot be
  pinned.
fix: pin a version, as in al2023@v20250101
select: {kinds: [EC2NodeClass], groups: [karpenter.k8s.aws]}
condition: matches(to_string(spec.amiSelectorTerms[0].alias), '^(al2|al2023|bottlerocket)@latest$')
path: spec.amiSelectorTerms[0].alias
message: EC2NodeClass {{ metadata.name }} replaces its nodes whenever a new AMI is published
examples:
  bad: |
    apiVersion: karpenter.k8s.aws/v1
    kind: EC2NodeClass
    metadata: {name: default}
    spec:
      role: nodes
      amiSelectorTerms: [{alias: al2023@latest}]
      subnetSelectorTerms: [{id: subnet-1}]
      securityGroupSelectorTerms: [{id: sg-1}]
  good: |
    apiVersion: karpenter.k8s.aws/v1
    kind: EC2NodeClass
    metadata: {name: default}
    spec:
      role: nodes
      amiSelectorTerms: [{alias: al2023@v20250101}]
      subnetSelectorTerms: [{id: subnet-1}]
      securityGroupSelectorTerms: [{id: sg-1}]

id: nodeclass/unsupported-ami
severity: error
summary: No AMI exists for a class, or its family cannot boot the one that it selects.
why: >-
  There are no AL2 AMIs for Kubernetes 1.33 and later, which Terraform or the settings tell. From 1.0, Karpenter does
  not look up Ubuntu AMIs. A pinned release has no AMI for a Kubernetes version that came out after it. The usual
  names of images tell their family, which must be the class's, and their Kubernetes version, which YAML makes 1.3 if
  1.30 has no quotes.
fix: move to another family, or select an AMI with amiSelectorTerms
check: images.unsupported_ami
examples:
  kubernetes-version: "1.33"
  bad: |
    apiVersion: karpenter.k8s.aws/v1
    kind: EC2NodeClass
    metadata: {name: default}
    spec:
      role: nodes
      amiSelectorTerms: [{alias: al2@latest}]
      subnetSelectorTerms: [{id: subnet-1}]
      securityGroupSelectorTerms: [{id: sg-1}]
  good: |
    apiVersion: karpenter.k8s.aws/v1
    kind: EC2NodeClass
    metadata: {name: default}
    spec:
      role: nodes
      amiSelectorTerms: [{alias: al2023@v20260101}]
      subnetSelectorTerms: [{id: subnet-1}]
      securityGroupSelectorTerms: [{id: sg-1}]

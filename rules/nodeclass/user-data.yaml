id: nodeclass/user-data
severity: error
summary: userData is in a format that makes launches fail, or that the AMI family cannot use.
why: >-
  Bottlerocket takes TOML, in which each setting that Karpenter knows must have the right type. Windows takes
  PowerShell, AL2 a script or multipart MIME, and AL2023 those or a NodeConfig. On AL2023, any text that reads as a
  YAML mapping is labelled as a NodeConfig, even a #cloud-config. AL2023 has no working bootstrap.sh. Custom
  takes anything, but must give the taint karpenter.sh/unregistered on 1.0.0 to 1.0.8, 1.1.0 to 1.1.3, 1.2.0 and 1.2.1.
  The API server accepts all of these faults, so they first show when a node is launched.
fix: rewrite userData in the family's format
check: images.user_data
examples:
  bad: |
    apiVersion: karpenter.k8s.aws/v1
    kind: EC2NodeClass
    metadata: {name: default}
    spec:
      role: nodes
      amiSelectorTerms: [{alias: bottlerocket@v1.30.0}]
      subnetSelectorTerms: [{id: subnet-1}]
      securityGroupSelectorTerms: [{id: sg-1}]
      userData: |
        #!/bin/bash
        echo hello
  good: |
    apiVersion: karpenter.k8s.aws/v1
    kind: EC2NodeClass
    metadata: {name: default}
    spec:
      role: nodes
      amiSelectorTerms: [{alias: bottlerocket@v1.30.0}]
      subnetSelectorTerms: [{id: subnet-1}]
      securityGroupSelectorTerms: [{id: sg-1}]
      userData: |
        [settings.kubernetes]
        kube-api-qps = 30

id: nodeclass/user-data
severity: error
summary: userData is in the wrong format for the AMI family.
why: >-
  Bottlerocket takes TOML, Windows PowerShell, AL2 a script or multipart MIME, and AL2023 those or a NodeConfig.
  Custom takes anything. With another format, nodes do not launch or do not get the settings.
fix: rewrite userData in the family's format
check: nodeclass.user_data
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

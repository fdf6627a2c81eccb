id: nodeclass/wrong-volume
severity: warning
summary: The large disk, or the root volume, is not the disk that pods use.
why: >-
  Bottlerocket keeps images and the files of pods on /dev/xvdb, and only its own system on /dev/xvda. AL2 and AL2023
  use /dev/xvda, and Windows /dev/sda1. A large disk under another name is paid for and stays empty, while pods are
  evicted for want of space. The rule is quiet when a script or another AMI may lay the disks out differently.
fix: give the size to the device that the AMI family uses for pods
check: volumes.wrong_volume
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
      blockDeviceMappings:
        - {deviceName: /dev/xvda, ebs: {volumeSize: 100Gi}}
  good: |
    apiVersion: karpenter.k8s.aws/v1
    kind: EC2NodeClass
    metadata: {name: default}
    spec:
      role: nodes
      amiSelectorTerms: [{alias: bottlerocket@v1.30.0}]
      subnetSelectorTerms: [{id: subnet-1}]
      securityGroupSelectorTerms: [{id: sg-1}]
      blockDeviceMappings:
        - {deviceName: /dev/xvda, ebs: {volumeSize: 4Gi}}
        - {deviceName: /dev/xvdb, ebs: {volumeSize: 100Gi}}

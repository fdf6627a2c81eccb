id: kubelet/overridden
severity: warning
summary: Karpenter overwrites or drops a kubelet setting in userData.
why: >-
  Karpenter adds its own kubelet settings after yours. It always sets the pod limit and the cluster's DNS address,
  even when the class has no kubelet block, and whatever that block gives wins too. On Bottlerocket it also replaces
  node-taints, and drops each key of settings.kubernetes that it does not know. Nothing reports any of this.
fix: move the setting to the class's spec.kubelet
references:
  - https://github.com/aws/karpenter-provider-aws/issues/6102
check: user_data.overridden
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
        [settings.kubernetes]
        max-pods = 110
  good: |
    apiVersion: karpenter.k8s.aws/v1
    kind: EC2NodeClass
    metadata: {name: default}
    spec:
      role: nodes
      amiSelectorTerms: [{alias: bottlerocket@v1.30.0}]
      subnetSelectorTerms: [{id: subnet-1}]
      securityGroupSelectorTerms: [{id: sg-1}]
      kubelet: {maxPods: 110}

id: kubelet/wrong-max-pods
severity: warning
summary: On 1.0.0 to 1.0.3, a kubelet block without maxPods gives nodes the wrong pod limit.
why: >-
  The controller writes one instance type's limit into the class's block, and reuses it for the others.
fix: upgrade to 1.0.4 or later, or set maxPods
references:
  - https://github.com/aws/karpenter-provider-aws/issues/6890
check: settings.wrong_max_pods
examples:
  karpenter-version: "1.0.1"
  bad: |
    apiVersion: karpenter.k8s.aws/v1
    kind: EC2NodeClass
    metadata: {name: default}
    spec:
      role: nodes
      amiSelectorTerms: [{alias: al2023@v20250101}]
      subnetSelectorTerms: [{id: subnet-1}]
      securityGroupSelectorTerms: [{id: sg-1}]
      kubelet: {podsPerCore: 6}
  good: |
    apiVersion: karpenter.k8s.aws/v1
    kind: EC2NodeClass
    metadata: {name: default}
    spec:
      role: nodes
      amiSelectorTerms: [{alias: al2023@v20250101}]
      subnetSelectorTerms: [{id: subnet-1}]
      securityGroupSelectorTerms: [{id: sg-1}]
      kubelet: {podsPerCore: 6, maxPods: 58}

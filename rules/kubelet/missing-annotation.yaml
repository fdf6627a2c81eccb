id: kubelet/missing-annotation
severity: error
summary: Kubelet settings reach nodes only through an annotation, which is absent.
why: >-
  On 0.x a v1 class's kubelet block is dropped on write, and only the pool's compatibility annotation carries
  settings. Before 1.1, a NodeClaim's own annotation decides for its node.
fix: put the settings, as JSON, in the annotation compatibility.karpenter.sh/v1beta1-kubelet-conversion
references:
  - https://github.com/aws/karpenter-provider-aws/issues/6987
check: settings.missing_annotation
supersedes: [conversion/lossy]
examples:
  karpenter-version: "0.37.8"
  bad: |
    apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata: {name: general}
    spec:
      template:
        spec:
          nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
          requirements: []
    ---
    apiVersion: karpenter.k8s.aws/v1
    kind: EC2NodeClass
    metadata: {name: default}
    spec:
      role: nodes
      amiSelectorTerms: [{alias: al2023@v20250101}]
      subnetSelectorTerms: [{id: subnet-1}]
      securityGroupSelectorTerms: [{id: sg-1}]
      kubelet: {maxPods: 58}
  good: |
    apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata:
      name: general
      annotations:
        compatibility.karpenter.sh/v1beta1-kubelet-conversion: '{"maxPods":58}'
    spec:
      template:
        spec:
          nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
          requirements: []
    ---
    apiVersion: karpenter.k8s.aws/v1
    kind: EC2NodeClass
    metadata: {name: default}
    spec:
      role: nodes
      amiSelectorTerms: [{alias: al2023@v20250101}]
      subnetSelectorTerms: [{id: subnet-1}]
      securityGroupSelectorTerms: [{id: sg-1}]

id: kubelet/stale-annotation
severity: error
summary: A pool still has the kubelet compatibility annotation, or will keep it in the cluster.
why: >-
  From 1.1 to 1.5 the controller exits at start-up while any NodePool has it. From 1.6 it is ignored, which is a
  warning. The conversion from v1beta1 writes the annotation, so Git does not show it and no sync removes it. With
  --base, the change that moves such a pool to v1 gets a warning.
fix: move the settings to the class's spec.kubelet (karplint migrate)
references:
  - https://github.com/aws/karpenter-provider-aws/issues/7833
check: settings.stale_annotation
uses: [base, live]
examples:
  karpenter-version: "1.1.0"
  bad: |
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
  good: |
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

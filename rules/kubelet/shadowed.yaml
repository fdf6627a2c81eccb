id: kubelet/shadowed
severity: error
summary: A pool's own kubelet settings hide its class's.
why: >-
  On 1.0.4 to 1.0.14 the compatibility annotation, even an empty one, replaces the class's kubelet block. A pool
  that was applied as v1beta1 keeps the annotation in the cluster; --live shows it.
fix: put all the settings in the class, and remove them from the pool
references:
  - https://github.com/aws/karpenter-provider-aws/issues/7833
check: settings.shadowed
examples:
  karpenter-version: "1.0.14"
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
      kubelet: {clusterDNS: [169.254.20.10]}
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
      kubelet: {clusterDNS: [169.254.20.10], maxPods: 58}

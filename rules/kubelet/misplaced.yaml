id: kubelet/misplaced
severity: error
summary: A v1 NodePool has a kubelet block.
why: >-
  v1 keeps kubelet settings on the node class. The API server drops the block, and nodes start without it.
fix: move the block to the class's spec.kubelet
check: settings.misplaced
supersedes: [schema/unknown-field, sync/never-synced, sync/refused]
examples:
  bad: |
    apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata: {name: general}
    spec:
      template:
        spec:
          nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
          requirements: []
          kubelet: {maxPods: 58}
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

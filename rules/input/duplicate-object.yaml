id: input/duplicate-object
severity: warning
summary: One cluster gets the same object twice, with different content.
why: >-
  The two definitions overwrite each other. For a NodePool or an EC2NodeClass, each swing can replace nodes. It is
  only an info if nothing shows that the two go to one cluster, or if the object does not concern Karpenter.
fix: keep one definition, or give the two different names
check: duplicates.duplicate_object
examples:
  bad: |
    apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata: {name: general}
    spec:
      weight: 1
      template:
        spec:
          nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
          requirements: []
    ---
    apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata: {name: general}
    spec:
      weight: 2
      template:
        spec:
          nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
          requirements: []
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
    apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata: {name: batch}
    spec:
      template:
        spec:
          nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
          requirements: []

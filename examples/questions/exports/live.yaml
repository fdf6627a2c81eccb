apiVersion: v1
kind: List
items:
  - apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata:
      name: general
    spec:
      disruption:
        consolidateAfter: 1m
        budgets:
          - nodes: 10%
          - nodes: "0"
            schedule: "0 9 * * mon-fri"
            duration: 8h
      template:
        spec:
          nodeClassRef:
            group: karpenter.k8s.aws
            kind: EC2NodeClass
            name: default
          requirements:
            - key: karpenter.k8s.aws/instance-family
              operator: In
              values:
                - m6i
                - r6i
            - key: karpenter.k8s.aws/instance-size
              operator: In
              values:
                - xlarge
                - "2xlarge"
  - apiVersion: karpenter.k8s.aws/v1
    kind: EC2NodeClass
    metadata:
      name: default
    spec:
      role: prod-nodes
      amiSelectorTerms:
        - alias: bottlerocket@v1.50.0
      subnetSelectorTerms:
        - tags:
            karpenter.sh/discovery: prod
      securityGroupSelectorTerms:
        - tags:
            karpenter.sh/discovery: prod
  - apiVersion: karpenter.sh/v1
    kind: NodeClaim
    metadata:
      name: general-7k2xq
      creationTimestamp: "2026-03-02T09:00:00Z"
      labels:
        karpenter.sh/nodepool: general
        node.kubernetes.io/instance-type: r6i.xlarge
    status:
      conditions:
        - type: Launched
          status: "True"
        - type: Registered
          status: Unknown
          reason: NodeNotFound
          message: "Node not registered with cluster"
  - apiVersion: karpenter.sh/v1
    kind: NodeClaim
    metadata:
      name: general-m4v9d
      creationTimestamp: "2026-03-02T09:12:00Z"
      labels:
        karpenter.sh/nodepool: general
        node.kubernetes.io/instance-type: r6i.xlarge
    status:
      conditions:
        - type: Launched
          status: "True"

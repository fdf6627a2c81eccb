id: kubelet/too-many-pods
severity: warning
summary: A node takes more pods than it has addresses for.
why: >-
  The scheduler fills a node up to its pod limit, and the pods that get no address stay in ContainerCreating. Custom
  networking takes the first interface away, which Karpenter knows only from reservedENIs. Prefixes give 16 addresses
  for one, but only on Nitro. The rule needs the plugin's settings: the DaemonSet aws-node, the values of its chart or
  of Cilium's, or the add-on vpc-cni in Terraform or eksctl.
fix: set reservedENIs, lower maxPods, or launch only types on Nitro
check: addresses.too_many_pods
examples:
  bad: |
    apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata: {name: general}
    spec:
      template:
        spec:
          nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
          requirements: [{key: karpenter.k8s.aws/instance-family, operator: In, values: [m4, m5]}]
    ---
    apiVersion: karpenter.k8s.aws/v1
    kind: EC2NodeClass
    metadata: {name: default}
    spec:
      role: nodes
      amiSelectorTerms: [{alias: al2023@v20250101}]
      subnetSelectorTerms: [{id: subnet-1}]
      securityGroupSelectorTerms: [{id: sg-1}]
      kubelet: {maxPods: 110}
    ---
    apiVersion: apps/v1
    kind: DaemonSet
    metadata: {name: aws-node, namespace: kube-system}
    spec:
      template:
        spec:
          containers:
            - name: aws-node
              image: example.com/amazon-k8s-cni
              env: [{name: ENABLE_PREFIX_DELEGATION, value: "true"}]
  good: |
    apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata: {name: general}
    spec:
      template:
        spec:
          nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
          requirements: [{key: karpenter.k8s.aws/instance-family, operator: In, values: [m5]}]
    ---
    apiVersion: karpenter.k8s.aws/v1
    kind: EC2NodeClass
    metadata: {name: default}
    spec:
      role: nodes
      amiSelectorTerms: [{alias: al2023@v20250101}]
      subnetSelectorTerms: [{id: subnet-1}]
      securityGroupSelectorTerms: [{id: sg-1}]
      kubelet: {maxPods: 110}
    ---
    apiVersion: apps/v1
    kind: DaemonSet
    metadata: {name: aws-node, namespace: kube-system}
    spec:
      template:
        spec:
          containers:
            - name: aws-node
              image: example.com/amazon-k8s-cni
              env: [{name: ENABLE_PREFIX_DELEGATION, value: "true"}]

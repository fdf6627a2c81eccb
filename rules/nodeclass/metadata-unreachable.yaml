id: nodeclass/metadata-unreachable
severity: warning
summary: The load balancer controller cannot look its VPC up on the nodes that it runs on.
why: >-
  Without a VPC among its arguments, the AWS Load Balancer Controller asks the instance metadata service, and exits if
  that fails. From Karpenter 1.0 a class allows one hop by default, which shuts out pods that are not on the host's
  network. The rule fires only if the controller is shown to run on Karpenter's nodes.
fix: give the controller vpcId and region, or --aws-vpc-id and --aws-region
check: metadata_service.unreachable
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
    ---
    apiVersion: karpenter.k8s.aws/v1
    kind: EC2NodeClass
    metadata: {name: default}
    spec:
      role: nodes
      amiSelectorTerms: [{alias: al2023@v20250101}]
      subnetSelectorTerms: [{id: subnet-1}]
      securityGroupSelectorTerms: [{id: sg-1}]
    ---
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: aws-load-balancer-controller}
    spec:
      template:
        spec:
          nodeSelector: {karpenter.sh/nodepool: general}
          containers:
            - name: controller
              image: example.com/aws-load-balancer-controller:v2.10.1
              args: [--cluster-name=prod]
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
    ---
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: aws-load-balancer-controller}
    spec:
      template:
        spec:
          nodeSelector: {karpenter.sh/nodepool: general}
          containers:
            - name: controller
              image: example.com/aws-load-balancer-controller:v2.10.1
              args: [--cluster-name=prod, --aws-vpc-id=vpc-1]

id: aws/ambiguous-security-groups
severity: warning
summary: A class selects two security groups that have the cluster's tag.
why: >-
  To let a load balancer reach a node, its controller looks for the node's one security group with the tag
  kubernetes.io/cluster/NAME. With two, it gives up. The eks module puts its tags on every group, so a discovery tag
  there selects both the primary group and that of the nodes.
fix: put the discovery tag on one security group only
check: joined.ambiguous_security_groups
examples:
  bad:
    manifests: |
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
        amiSelectorTerms: [{alias: al2023@v20260101}]
        subnetSelectorTerms: [{id: subnet-1}]
        securityGroupSelectorTerms: [{tags: {karpenter.sh/discovery: prod}}]
      ---
      apiVersion: v1
      kind: Service
      metadata: {name: web}
      spec: {type: LoadBalancer}
    files:
      main.tf: |
        module "eks" {
          source  = "terraform-aws-modules/eks/aws"
          version = "~> 21.0"
          name    = "prod"
          tags = { "karpenter.sh/discovery" = "prod" }
        }
  good:
    manifests: |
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
        amiSelectorTerms: [{alias: al2023@v20260101}]
        subnetSelectorTerms: [{id: subnet-1}]
        securityGroupSelectorTerms: [{tags: {karpenter.sh/discovery: prod}}]
      ---
      apiVersion: v1
      kind: Service
      metadata: {name: web}
      spec: {type: LoadBalancer}
    files:
      main.tf: |
        module "eks" {
          source  = "terraform-aws-modules/eks/aws"
          version = "~> 21.0"
          name    = "prod"
          node_security_group_tags = { "karpenter.sh/discovery" = "prod" }
        }

id: aws/node-cannot-join
severity: error
summary: The role of a class has no access to the cluster.
why: >-
  A node joins only if its role has an access entry of a node's type, or a row in the ConfigMap aws-auth. EKS adds one
  by itself only for a managed node group. The rule fires where Terraform creates both the role and the cluster. It is
  a warning if the cluster also reads an aws-auth that is not in the repository. In the mode API, aws-auth is not
  read. A node becomes Ready only if its role, or that of aws-node, has the VPC CNI's policy.
fix: add an access entry of type EC2_LINUX for the role
check: joined.node_cannot_join
examples:
  bad:
    manifests: |
      apiVersion: argoproj.io/v1alpha1
      kind: Application
      metadata: {name: karpenter}
      spec:
        destination: {name: in-cluster, namespace: kube-system}
        source:
          repoURL: charts.example.com/karpenter
          chart: karpenter
          targetRevision: 1.8.2
          helm:
            valuesObject:
              settings: {clusterName: prod}
      ---
      apiVersion: karpenter.k8s.aws/v1
      kind: EC2NodeClass
      metadata: {name: default}
      spec:
        role: prod-nodes
        amiSelectorTerms: [{alias: al2023@v20250101}]
        subnetSelectorTerms: [{id: subnet-1}]
        securityGroupSelectorTerms: [{id: sg-1}]
    files:
      main.tf: |
        module "eks" {
          source = "terraform-aws-modules/eks/aws"
          version = "~> 21.0"
          name = "prod"
        }
        module "karpenter" {
          source = "terraform-aws-modules/eks/aws//modules/karpenter"
          version = "21.8.0"
          cluster_name = "prod"
          node_iam_role_name = "prod-nodes"
          node_iam_role_use_name_prefix = false
          create_access_entry = false
        }
  good:
    manifests: |
      apiVersion: argoproj.io/v1alpha1
      kind: Application
      metadata: {name: karpenter}
      spec:
        destination: {name: in-cluster, namespace: kube-system}
        source:
          repoURL: charts.example.com/karpenter
          chart: karpenter
          targetRevision: 1.8.2
          helm:
            valuesObject:
              settings: {clusterName: prod}
      ---
      apiVersion: karpenter.k8s.aws/v1
      kind: EC2NodeClass
      metadata: {name: default}
      spec:
        role: prod-nodes
        amiSelectorTerms: [{alias: al2023@v20250101}]
        subnetSelectorTerms: [{id: subnet-1}]
        securityGroupSelectorTerms: [{id: sg-1}]
    files:
      main.tf: |
        module "eks" {
          source = "terraform-aws-modules/eks/aws"
          version = "~> 21.0"
          name = "prod"
        }
        module "karpenter" {
          source = "terraform-aws-modules/eks/aws//modules/karpenter"
          version = "21.8.0"
          cluster_name = "prod"
          node_iam_role_name = "prod-nodes"
          node_iam_role_use_name_prefix = false
        }

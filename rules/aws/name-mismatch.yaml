id: aws/name-mismatch
severity: error
summary: A tag or a name matches nothing that Terraform creates for the cluster.
why: >-
  A class finds its subnets and security groups by their tags, and names its role or instance profile. The controller
  names its cluster, its queue and its role. If one of them does not exist, no node is launched. The rule fires only
  where Terraform is seen to create that kind of thing for this cluster, and all of them are known.
fix: write the name as Terraform gives it
supersedes: [aws/missing-permission]
check: joined.name_mismatch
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
        role: prod-node
        amiSelectorTerms: [{alias: al2023@v20250101}]
        subnetSelectorTerms: [{id: subnet-1}]
        securityGroupSelectorTerms: [{id: sg-1}]
    files:
      main.tf: |
        module "karpenter" {
          source = "terraform-aws-modules/eks/aws//modules/karpenter"
          version = "21.8.0"
          cluster_name = "prod"
          node_iam_role_name = "prod-nodes"
          node_iam_role_use_name_prefix = false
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
        module "karpenter" {
          source = "terraform-aws-modules/eks/aws//modules/karpenter"
          version = "21.8.0"
          cluster_name = "prod"
          node_iam_role_name = "prod-nodes"
          node_iam_role_use_name_prefix = false
        }

id: aws/identity-mismatch
severity: error
summary: The controller does not get its role.
why: >-
  A Pod Identity association, like the trust policy of a role, names one namespace and one ServiceAccount. A
  controller that runs as another gets no credentials. The chart names its ServiceAccount after the release. That
  ServiceAccount must exist, and something must give it the role. Pod Identity needs its agent, which cannot run on
  Fargate.
fix: use the same namespace and ServiceAccount in the chart and in Terraform
check: joined.identity_mismatch
examples:
  bad:
    manifests: |
      apiVersion: argoproj.io/v1alpha1
      kind: Application
      metadata: {name: karpenter}
      spec:
        destination: {name: in-cluster, namespace: karpenter}
        source:
          repoURL: charts.example.com/karpenter
          chart: karpenter
          targetRevision: 1.8.2
          helm:
            valuesObject:
              settings: {clusterName: prod}
    files:
      main.tf: |
        module "karpenter" {
          source = "terraform-aws-modules/eks/aws//modules/karpenter"
          version = "21.8.0"
          cluster_name = "prod"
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
    files:
      main.tf: |
        module "karpenter" {
          source = "terraform-aws-modules/eks/aws//modules/karpenter"
          version = "21.8.0"
          cluster_name = "prod"
        }

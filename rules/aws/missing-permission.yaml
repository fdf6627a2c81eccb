id: aws/missing-permission
severity: error
summary: The controller's role lacks an action that it needs.
why: >-
  The controller must be allowed to pass the role of each class, and to call the actions that its release and its
  classes use. It is an error if nodes are then not launched or terminated, and otherwise a warning. With --base, the
  actions that an upgrade adds are named as such. Its statements must also cover its queue, its SSM parameters and
  the tags that it sets. Other conditions and denials are not evaluated, and a policy that is not in the repository is
  taken to allow everything.
fix: add the action to the controller's policy
check: joined.missing_permission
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
    files:
      main.tf: |
        module "karpenter" {
          source = "terraform-aws-modules/eks/aws//modules/karpenter"
          version = "21.1.0"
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
          version = "21.2.0"
          cluster_name = "prod"
        }

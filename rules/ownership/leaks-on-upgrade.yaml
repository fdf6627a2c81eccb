id: ownership/leaks-on-upgrade
severity: error
summary: This change drops webhook configurations that still have an owner.
why: >-
  The release before the change owned them, so Argo CD leaves them in the cluster, where they fail closed.
fix: >-
  first sync a patch that removes the owner, with webhooks on; or delete the four configurations after the sync
references:
  - https://github.com/aws/karpenter-provider-aws/issues/6982
  - https://github.com/aws/karpenter-provider-aws/issues/7080
  - https://github.com/kubernetes-sigs/karpenter/issues/1716
  - https://github.com/argoproj/argo-cd/issues/19803
check: owners.leaks_on_upgrade
needs: [base]
examples:
  manifests: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: karpenter}
    spec:
      destination: {name: in-cluster, namespace: kube-system}
      source:
        repoURL: charts.example.com/karpenter
        chart: karpenter
        targetRevision: 1.0.14
  bad:
    base: |
      apiVersion: argoproj.io/v1alpha1
      kind: Application
      metadata: {name: karpenter}
      spec:
        destination: {name: in-cluster, namespace: kube-system}
        source:
          repoURL: charts.example.com/karpenter
          chart: karpenter
          targetRevision: 0.37.3
  good:
    base: |
      apiVersion: argoproj.io/v1alpha1
      kind: Application
      metadata: {name: karpenter}
      spec:
        destination: {name: in-cluster, namespace: kube-system}
        source:
          repoURL: charts.example.com/karpenter
          chart: karpenter
          targetRevision: 0.37.8

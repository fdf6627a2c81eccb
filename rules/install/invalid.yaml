id: install/invalid
severity: error
summary: This install of Karpenter cannot start.
why: >-
  The controller exits without a cluster name, or on a feature gate that is neither true nor false. Argo CD cannot pull
  a chart whose tag does not exist: tags start with `v` only up to 0.34.
fix: >-
  set settings.clusterName, a tag that exists, and true or false for each gate
references:
  - https://github.com/aws/karpenter-provider-aws/issues/5366
  - https://github.com/kubernetes-sigs/karpenter/issues/3073
check: install.invalid
supersedes: [upgrade/ignored-value, install/unknown-value]
examples:
  bad: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: karpenter, namespace: argocd}
    spec:
      destination: {server: https://kubernetes.default.svc, namespace: kube-system}
      source:
        repoURL: charts.example.com/karpenter
        chart: karpenter
        targetRevision: v1.8.2
        helm:
          valuesObject:
            settings: {clusterName: prod}
  good: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: karpenter, namespace: argocd}
    spec:
      destination: {server: https://kubernetes.default.svc, namespace: kube-system}
      source:
        repoURL: charts.example.com/karpenter
        chart: karpenter
        targetRevision: 1.8.2
        helm:
          valuesObject:
            settings: {clusterName: prod}

id: install/invalid
severity: error
summary: This install of Karpenter cannot start.
why: >-
  The controller exits without a cluster name, or on a feature gate that is neither true nor false. No deployer can
  pull a chart whose address or tag does not exist. Tags start with `v` only up to 0.34, and Argo CD does not add the
  chart's name to an `oci://` address. Argo CD also refuses a source with neither a chart nor a path, and Flux's CRD a
  setting with a value that it does not list.
fix: >-
  set settings.clusterName, an address and a tag that exist, and true or false for each gate
references:
  - https://github.com/aws/karpenter-provider-aws/issues/5366
  - https://github.com/kubernetes-sigs/karpenter/issues/3073
check: settings.invalid
supersedes: [upgrade/ignored-value, install/unknown-value, sync/invalid-source]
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

id: install/unknown-value
severity: warning
summary: Karpenter's chart does not read this value.
why: >-
  Helm ignores a value that a chart does not know, so a misspelt `interruptionQueue` leaves interruptions unhandled
  without a word. A leftover that does no harm is only an info.
fix: >-
  correct the name, or remove the value
check: chart_values.unknown_value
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
        targetRevision: 1.8.2
        helm:
          valuesObject:
            settings: {clusterName: prod, interuptionQueue: prod}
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
            settings: {clusterName: prod, interruptionQueue: prod}

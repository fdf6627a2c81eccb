id: install/feature-off
severity: error
summary: An object needs a feature gate that the install leaves off.
why: >-
  The API server accepts a pool with `replicas` and a NodeOverlay whatever the gates say. With its gate off, the pool
  launches no node and the overlay has no effect.
fix: >-
  turn the gate on under settings.featureGates in the chart's values
check: settings.feature_off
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
            settings: {clusterName: prod}
    ---
    apiVersion: karpenter.sh/v1alpha1
    kind: NodeOverlay
    metadata: {name: discount}
    spec:
      requirements: []
      priceAdjustment: "-10%"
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
            settings: {clusterName: prod, featureGates: {nodeOverlay: true}}
    ---
    apiVersion: karpenter.sh/v1alpha1
    kind: NodeOverlay
    metadata: {name: discount}
    spec:
      requirements: []
      priceAdjustment: "-10%"

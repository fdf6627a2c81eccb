id: input/skipped
severity: info
summary: A source is kept elsewhere, and was not checked.
why: >-
  A remote chart, another repository, a plugin or a generator that needs a cluster may deliver objects that karplint
  has not seen. The summary counts these.
fix: check that source where it is kept
# Raised while the input is read, so it has neither a check nor a condition.
examples:
  bad: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: cert-manager}
    spec:
      destination: {name: in-cluster, namespace: kube-system}
      source:
        repoURL: charts.example.com/cert-manager
        chart: cert-manager
        targetRevision: 1.16.0
  good: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: karpenter}
    spec:
      destination: {name: in-cluster, namespace: kube-system}
      source:
        repoURL: charts.example.com/karpenter
        chart: karpenter
        targetRevision: 1.14.1

id: sync/invalid-source
severity: error
summary: Argo CD gets no objects from an Application's source.
why: >-
  It refuses a source with neither a path nor a chart, a chart without a version or on a Git URL, and a path or a
  values file that is not there. It ignores `source` where `sources` is given. An ApplicationSet whose `templatePatch`
  is broken generates nothing.
fix: >-
  correct the source
references:
  - https://argo-cd.readthedocs.io/en/stable/user-guide/multiple_sources/
check: specs.invalid_source
supersedes: [input/empty-application, input/render-failed, input/skipped]
examples:
  bad:
    files:
      shop.yaml: |
        apiVersion: argoproj.io/v1alpha1
        kind: Application
        metadata: {name: shop, namespace: argocd}
        spec:
          project: default
          source: {repoURL: "https://git.example.com/gitops.git", targetRevision: main, chart: shop}
          destination: {name: in-cluster, namespace: default}
      shop/all.yaml: |
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: shop}
  good:
    files:
      shop.yaml: |
        apiVersion: argoproj.io/v1alpha1
        kind: Application
        metadata: {name: shop, namespace: argocd}
        spec:
          project: default
          source: {repoURL: "https://git.example.com/gitops.git", path: shop}
          destination: {name: in-cluster, namespace: default}
      shop/all.yaml: |
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: shop}

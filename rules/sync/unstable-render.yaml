id: sync/unstable-render
severity: warning
summary: A chart gives other objects at each render, or depends on `lookup`.
why: >-
  Argo CD renders a chart again for each commit, and when its cache runs out. A random password, a generated
  certificate or the time then differs from what is in the cluster, and the sync overwrites that. `lookup` cannot keep
  the old value, because Argo CD renders without a cluster.
fix: >-
  give the chart a fixed value, or ignore the field with RespectIgnoreDifferences=true
references:
  - https://argo-cd.readthedocs.io/en/stable/user-guide/helm/#random-data
  - https://github.com/kubernetes-sigs/aws-load-balancer-controller/issues/1828
check: renders.unstable_render
examples:
  bad:
    files:
      shop.yaml: |
        apiVersion: argoproj.io/v1alpha1
        kind: Application
        metadata: {name: shop, namespace: argocd}
        spec:
          project: default
          source: {repoURL: "https://git.example.com/gitops.git", path: shop}
          destination: {name: in-cluster, namespace: default}
      shop/Chart.yaml: |
        {apiVersion: v2, name: shop, version: 0.1.0}
      shop/templates/all.yaml: |
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: shop}
        data:
          seed: {{ randAlphaNum 16 | quote }}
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
      shop/Chart.yaml: |
        {apiVersion: v2, name: shop, version: 0.1.0}
      shop/templates/all.yaml: |
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: shop}
        data:
          seed: {{ .Release.Name | quote }}

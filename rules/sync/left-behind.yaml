id: sync/left-behind
severity: warning
summary: Something stays in the cluster that this change was meant to remove.
why: >-
  A pruned Application without the resources finalizer leaves all of its objects running, with no owner. So does one
  whose folder is gone or empty, as it no longer syncs. Webhooks that outlive their server refuse every request that
  they match. What an option or a policy keeps on purpose is only in the plan.
fix: >-
  first give the Application the resources finalizer, and remove it in a later change
references:
  - https://github.com/kyverno/kyverno/issues/8390
check: left_behind.left_behind
needs: [base]
examples:
  base:
    root.yaml: |
      apiVersion: argoproj.io/v1alpha1
      kind: Application
      metadata: {name: root}
      spec:
        source: {repoURL: "https://git.example.com/gitops.git", path: apps}
        destination: {name: in-cluster, namespace: root}
        syncPolicy: {automated: {prune: true, allowEmpty: true}}
    apps/settings.yaml: |
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: settings}
    apps/shop.yaml: |
      apiVersion: argoproj.io/v1alpha1
      kind: Application
      metadata: {name: shop}
      spec:
        source: {repoURL: "https://git.example.com/gitops.git", path: shop}
        destination: {name: in-cluster, namespace: shop}
        syncPolicy: {automated: {prune: true, allowEmpty: true}}
    shop/all.yaml: |
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: settings}
  bad:
    files:
      root.yaml: |
        apiVersion: argoproj.io/v1alpha1
        kind: Application
        metadata: {name: root}
        spec:
          source: {repoURL: "https://git.example.com/gitops.git", path: apps}
          destination: {name: in-cluster, namespace: root}
          syncPolicy: {automated: {prune: true, allowEmpty: true}}
      apps/settings.yaml: |
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: settings}
  good:
    files:
      root.yaml: |
        apiVersion: argoproj.io/v1alpha1
        kind: Application
        metadata: {name: root}
        spec:
          source: {repoURL: "https://git.example.com/gitops.git", path: apps}
          destination: {name: in-cluster, namespace: root}
          syncPolicy: {automated: {prune: true, allowEmpty: true}}
      apps/settings.yaml: |
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: settings}
      shop/all.yaml: |
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: settings}

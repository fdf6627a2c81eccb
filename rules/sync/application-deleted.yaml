id: sync/application-deleted
severity: error
summary: An Application is deleted with objects whose files are still in Git.
why: >-
  A selector that no longer matches, or a new name, deletes an Application. With the resources finalizer, which an
  ApplicationSet adds by itself, that deletes all of its objects. Removing an Application together with its folder is
  no finding.
fix: >-
  first take the finalizer off the Application, and let that sync
check: applications.application_deleted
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
      metadata: {name: shop, finalizers: [resources-finalizer.argocd.argoproj.io]}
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
      shop/all.yaml: |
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

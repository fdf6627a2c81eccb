id: sync/deletes-data
severity: error
summary: This change deletes a claim or a volume, or a Namespace or CRD with things in it.
why: >-
  A claim that is pruned, or deleted with its Application, takes its disk with it, and one that is made again is
  empty. A Namespace takes everything in it, also what other Applications deliver. It is only an info if the reclaim
  policy is shown to be `Retain`, or if the object is listed under `accept-deletion`.
fix: >-
  first mark the object so that its deployer keeps it, and let that reach the cluster
references:
  - https://github.com/argoproj/argo-cd/issues/16995
check: data.deletes_data
needs: [base]
examples:
  base:
    shop.yaml: |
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
      ---
      apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: {name: data}
      spec: {resources: {requests: {storage: 2Ti}}}
  bad:
    files:
      shop.yaml: |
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
  good:
    files:
      shop.yaml: |
        apiVersion: argoproj.io/v1alpha1
        kind: Application
        metadata: {name: shop, finalizers: [resources-finalizer.argocd.argoproj.io]}
        spec:
          source: {repoURL: "https://git.example.com/gitops.git", path: shop}
          destination: {name: in-cluster, namespace: shop}
          syncPolicy: {automated: {prune: true, allowEmpty: true}}
      shop/all.yaml: |
        apiVersion: v1
        kind: PersistentVolumeClaim
        metadata: {name: data}
        spec: {resources: {requests: {storage: 2Ti}}}

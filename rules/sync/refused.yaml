id: sync/refused
severity: error
summary: An object fails the sync of its Application.
why: >-
  Server-side apply refuses an unknown field, a repeated key in a list, and a `null` in a custom resource. Client-side
  apply refuses an object above 256 KiB, such as the CRDs of several add-ons. Every apply refuses a value of the wrong
  type. A kind that the cluster lacks fails the dry run of all waves, also if a child Application would bring its CRD.
fix: >-
  correct the object, or give it the sync option that it needs
references:
  - https://argo-cd.readthedocs.io/en/stable/user-guide/sync-options/
check: status.refused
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
          syncPolicy: {syncOptions: [ServerSideApply=true]}
      shop/all.yaml: |
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: shop}
        type: Opaque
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
          syncPolicy: {syncOptions: [ServerSideApply=true]}
      shop/all.yaml: |
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: shop}

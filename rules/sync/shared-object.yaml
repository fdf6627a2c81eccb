id: sync/shared-object
severity: warning
summary: Two Applications deliver the same object to one cluster.
why: >-
  Each marks the object as its own, so one of them is always OutOfSync, and with `selfHeal` they take turns without
  end. Whichever has the mark deletes the object when it prunes or is deleted, although the other still needs it.
fix: >-
  keep the object in one Application; first give it Prune=false, so that the other does not delete it
references:
  - https://argo-cd.readthedocs.io/en/stable/user-guide/sync-options/#fail-the-sync-if-a-shared-resource-is-found
check: rivals.shared_object
supersedes: [input/duplicate-object]
examples:
  bad:
    files:
      apps.yaml: |
        apiVersion: argoproj.io/v1alpha1
        kind: Application
        metadata: {name: shop, namespace: argocd}
        spec:
          project: default
          source: {repoURL: "https://git.example.com/gitops.git", path: shop}
          destination: {name: in-cluster, namespace: default}
        ---
        apiVersion: argoproj.io/v1alpha1
        kind: Application
        metadata: {name: cart, namespace: argocd}
        spec:
          project: default
          source: {repoURL: "https://git.example.com/gitops.git", path: cart}
          destination: {name: in-cluster, namespace: default}
      shop/all.yaml: |
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: shop}
      cart/all.yaml: |
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: shop}
  good:
    files:
      apps.yaml: |
        apiVersion: argoproj.io/v1alpha1
        kind: Application
        metadata: {name: shop, namespace: argocd}
        spec:
          project: default
          source: {repoURL: "https://git.example.com/gitops.git", path: shop}
          destination: {name: in-cluster, namespace: default}
        ---
        apiVersion: argoproj.io/v1alpha1
        kind: Application
        metadata: {name: cart, namespace: argocd}
        spec:
          project: default
          source: {repoURL: "https://git.example.com/gitops.git", path: cart}
          destination: {name: in-cluster, namespace: default}
      shop/all.yaml: |
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: shop}
      cart/all.yaml: |
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: cart}

id: sync/not-permitted
severity: error
summary: An Application's project forbids its source, its destination or one of its objects.
why: >-
  Argo CD then syncs none of the Application's objects. A project allows no cluster-scoped kind unless
  `clusterResourceWhitelist` names it, and that includes the Namespace of `CreateNamespace=true`. In `sourceRepos`,
  `*` does not cross a slash unless it is the whole pattern.
fix: >-
  allow it in the AppProject, or move the Application to another project
references:
  - https://argo-cd.readthedocs.io/en/stable/user-guide/projects/
check: specs.not_permitted
examples:
  bad:
    files:
      project.yaml: |
        apiVersion: argoproj.io/v1alpha1
        kind: AppProject
        metadata: {name: shops, namespace: argocd}
        spec:
          sourceRepos: ["https://git.example.com/*"]
          destinations: [{name: in-cluster, namespace: default}]
      shop.yaml: |
        apiVersion: argoproj.io/v1alpha1
        kind: Application
        metadata: {name: shop, namespace: argocd}
        spec:
          project: shops
          source: {repoURL: "https://git.example.com/gitops.git", path: shop}
          destination: {name: in-cluster, namespace: default}
      shop/all.yaml: |
        apiVersion: rbac.authorization.k8s.io/v1
        kind: ClusterRole
        metadata: {name: shop}
  good:
    files:
      project.yaml: |
        apiVersion: argoproj.io/v1alpha1
        kind: AppProject
        metadata: {name: shops, namespace: argocd}
        spec:
          sourceRepos: ["https://git.example.com/*"]
          destinations: [{name: in-cluster, namespace: default}]
          clusterResourceWhitelist: [{group: rbac.authorization.k8s.io, kind: ClusterRole}]
      shop.yaml: |
        apiVersion: argoproj.io/v1alpha1
        kind: Application
        metadata: {name: shop, namespace: argocd}
        spec:
          project: shops
          source: {repoURL: "https://git.example.com/gitops.git", path: shop}
          destination: {name: in-cluster, namespace: default}
      shop/all.yaml: |
        apiVersion: rbac.authorization.k8s.io/v1
        kind: ClusterRole
        metadata: {name: shop}

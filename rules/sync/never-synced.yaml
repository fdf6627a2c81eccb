id: sync/never-synced
severity: warning
summary: An object differs from Git after every sync.
why: >-
  The cluster does not read back what was written: it drops an unknown field or a zero value, assigns a value of its
  own, or fills a default into a list that server-side apply compares whole. Argo CD's controller also drops `recurse:
  false` and its like from a child Application. The Application stays OutOfSync, which hides real drift, and
  `selfHeal` syncs it again and again.
fix: >-
  write the object as the cluster reads it back, or ignore the difference
references:
  - https://argo-cd.readthedocs.io/en/stable/user-guide/diffing/
  - https://github.com/argoproj/argo-cd/issues/22151
check: status.never_synced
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
      shop/all.yaml: |
        apiVersion: v1
        kind: Service
        metadata: {name: shop}
        spec:
          ports: [{port: 80}]
          clusterIP: ""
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
        kind: Service
        metadata: {name: shop}
        spec:
          ports: [{port: 80}]

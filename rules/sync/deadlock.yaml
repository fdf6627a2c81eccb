id: sync/deadlock
severity: error
summary: A hook or an early wave needs what only a later one creates.
why: >-
  Argo CD starts a phase or a wave only when the one before is healthy. A pod without its ServiceAccount, Secret,
  ConfigMap or claim never gets there, so the first sync never ends. Helm's pre-install and pre-upgrade hooks both run
  before everything else. A cluster that has the object already does not show the fault until it is built anew.
fix: >-
  create the object in the same step as what needs it, or in an earlier one
references:
  - https://argo-cd.readthedocs.io/en/stable/user-guide/sync-waves/
  - https://github.com/longhorn/longhorn/issues/8707
check: order.deadlock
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
        apiVersion: batch/v1
        kind: Job
        metadata: {name: migrate, annotations: {argocd.argoproj.io/hook: PreSync}}
        spec:
          template:
            spec: {serviceAccountName: migrate, restartPolicy: Never, containers: [{name: main, image: "migrate:1"}]}
        ---
        apiVersion: v1
        kind: ServiceAccount
        metadata: {name: migrate}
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
        apiVersion: batch/v1
        kind: Job
        metadata: {name: migrate, annotations: {argocd.argoproj.io/hook: PreSync}}
        spec:
          template:
            spec: {serviceAccountName: migrate, restartPolicy: Never, containers: [{name: main, image: "migrate:1"}]}
        ---
        apiVersion: v1
        kind: ServiceAccount
        metadata: {name: migrate, annotations: {argocd.argoproj.io/hook: PreSync}}

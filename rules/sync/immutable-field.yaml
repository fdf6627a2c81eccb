id: sync/immutable-field
severity: error
summary: This change edits a field that the API server does not let change.
why: >-
  A workload's selector, a Job's template, a StatefulSet's claim templates, a claim's class and a StorageClass's
  parameters are fixed when the object is made. The sync fails on them, and its later waves never run. `Replace=true`
  does not help. Argo CD makes a binding anew for a new `roleRef`, except with `Replace=true`, or from 3.4.5 under
  server-side apply.
fix: >-
  keep the field, or give the object a new name
references:
  - https://github.com/argoproj/argo-cd/issues/5882
check: immutable.immutable_field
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
      apiVersion: batch/v1
      kind: Job
      metadata: {name: migrate}
      spec: {template: {spec: {restartPolicy: Never, containers: [{name: main, image: "migrate:1"}]}}}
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
        apiVersion: batch/v1
        kind: Job
        metadata: {name: migrate}
        spec: {template: {spec: {restartPolicy: Never, containers: [{name: main, image: "migrate:2"}]}}}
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
        apiVersion: batch/v1
        kind: Job
        metadata: {name: migrate-2}
        spec: {template: {spec: {restartPolicy: Never, containers: [{name: main, image: "migrate:2"}]}}}

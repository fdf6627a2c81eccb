id: sync/fights-controller
severity: warning
summary: Git sets a field that a controller owns.
why: >-
  An autoscaler or KEDA sets `replicas`, cert-manager injects a `caBundle`, and Kubernetes aggregates the `rules` of a
  ClusterRole. If Git sets the field too, the object is OutOfSync whenever the controller has acted, and each sync
  undoes that: a workload under load is scaled down, or a webhook stops answering.
fix: >-
  take the field out of Git, or ignore it with RespectIgnoreDifferences=true
references:
  - https://github.com/argoproj/argo-cd/issues/5105
  - https://argo-cd.readthedocs.io/en/stable/user-guide/best_practices/
check: rivals.fights_controller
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
        apiVersion: apps/v1
        kind: Deployment
        metadata: {name: shop}
        spec:
          replicas: 2
          selector: {matchLabels: {app: shop}}
          template:
            metadata: {labels: {app: shop}}
            spec: {containers: [{name: main, image: "shop:1"}]}
        ---
        apiVersion: autoscaling/v2
        kind: HorizontalPodAutoscaler
        metadata: {name: shop}
        spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: shop}, minReplicas: 3, maxReplicas: 9}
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
        apiVersion: apps/v1
        kind: Deployment
        metadata: {name: shop}
        spec:
          selector: {matchLabels: {app: shop}}
          template:
            metadata: {labels: {app: shop}}
            spec: {containers: [{name: main, image: "shop:1"}]}
        ---
        apiVersion: autoscaling/v2
        kind: HorizontalPodAutoscaler
        metadata: {name: shop}
        spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: shop}, minReplicas: 3, maxReplicas: 9}

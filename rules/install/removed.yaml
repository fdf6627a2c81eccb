id: install/removed
severity: error
summary: This change uninstalls Karpenter, while its pools stay.
why: >-
  Without the controller, no node is launched for a pending pod, and none is replaced or removed. The nodes go on
  running and costing, and their finalizers keep them from being deleted. It is only an info if the controller or its
  Application is listed under `accept-deletion`.
fix: >-
  keep Karpenter installed; or first delete the pools, and uninstall it once their nodes are gone
check: removed.controller_removed
needs: [base]
examples:
  base:
    nodes.yaml: |
      apiVersion: argoproj.io/v1alpha1
      kind: Application
      metadata: {name: nodes, finalizers: [resources-finalizer.argocd.argoproj.io]}
      spec:
        source: {repoURL: "https://git.example.com/gitops.git", path: nodes}
        destination: {name: in-cluster, namespace: nodes}
        syncPolicy: {automated: {prune: true, allowEmpty: true}}
    nodes/all.yaml: |
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: karpenter}
      spec: {template: {spec: {containers: [{name: controller, image: "example.com/karpenter/controller:1.8.2"}]}}}
      ---
      apiVersion: karpenter.sh/v1
      kind: NodePool
      metadata: {name: general}
      spec:
        template:
          spec:
            nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
            requirements: []
  bad:
    files:
      nodes.yaml: |
        apiVersion: argoproj.io/v1alpha1
        kind: Application
        metadata: {name: nodes, finalizers: [resources-finalizer.argocd.argoproj.io]}
        spec:
          source: {repoURL: "https://git.example.com/gitops.git", path: nodes}
          destination: {name: in-cluster, namespace: nodes}
          syncPolicy: {automated: {prune: true, allowEmpty: true}}
      nodes/all.yaml: |
        apiVersion: karpenter.sh/v1
        kind: NodePool
        metadata: {name: general}
        spec:
          template:
            spec:
              nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
              requirements: []
  good:
    files:
      nodes.yaml: |
        apiVersion: argoproj.io/v1alpha1
        kind: Application
        metadata: {name: nodes, finalizers: [resources-finalizer.argocd.argoproj.io]}
        spec:
          source: {repoURL: "https://git.example.com/gitops.git", path: nodes}
          destination: {name: in-cluster, namespace: nodes}
          syncPolicy: {automated: {prune: true, allowEmpty: true}}
      nodes/all.yaml: |
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: settings}

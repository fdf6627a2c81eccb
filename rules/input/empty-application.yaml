id: input/empty-application
severity: warning
summary: A source in this repository delivers nothing.
why: >-
  The Application or Flux object names a folder here that gives no objects, or that does not exist. What was meant to
  be delivered is missing from the cluster, and with pruning on, what it delivered before is deleted. It is only an
  info if nothing links the source to Karpenter.
fix: correct the path, or add the manifests; if it is meant to be empty, suppress this finding
# Raised while the input is read, so it has neither a check nor a condition.
examples:
  files:
    prod/settings/logging.yaml: |
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: logging}
  bad: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: prod}
    spec:
      destination: {name: in-cluster}
      source:
        repoURL: https://git.example.com/gitops.git
        path: prod
  good: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: prod}
    spec:
      destination: {name: in-cluster}
      source:
        repoURL: https://git.example.com/gitops.git
        path: prod
        directory: {recurse: true}

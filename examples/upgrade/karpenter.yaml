apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: karpenter
  namespace: argocd
spec:
  project: default
  destination:
    name: in-cluster
    namespace: kube-system
  source:
    repoURL: charts.example.com/karpenter
    chart: karpenter
    targetRevision: 0.37.4
    helm:
      valuesObject:
        settings:
          clusterName: prod

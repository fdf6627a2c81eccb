id: upgrade/unsupported-kubernetes
severity: warning
summary: This Karpenter release does not support the cluster's Kubernetes version.
why: >-
  Upstream supports each release on a range of Kubernetes versions. The cluster's version comes from
  --kubernetes-version, from .karplint.yaml, or from the Terraform or eksctl that builds it.
fix: upgrade Karpenter before Kubernetes
references:
  - https://github.com/aws/karpenter-provider-aws/blob/v1.14.1/hack/docs/compatibilitymatrix_gen/compatibility.yaml
check: releases.unsupported_kubernetes
examples:
  kubernetes-version: "1.33"
  bad: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: karpenter}
    spec:
      destination: {name: in-cluster, namespace: kube-system}
      source:
        repoURL: charts.example.com/karpenter
        chart: karpenter
        targetRevision: 1.4.0
  good: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: karpenter}
    spec:
      destination: {name: in-cluster, namespace: kube-system}
      source:
        repoURL: charts.example.com/karpenter
        chart: karpenter
        targetRevision: 1.5.0

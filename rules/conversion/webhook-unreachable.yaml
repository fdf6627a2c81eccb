id: conversion/webhook-unreachable
severity: error
summary: The CRDs cannot reach a conversion webhook.
why: >-
  The CRDs inside the karpenter chart always call the Service karpenter in kube-system on port 8443. Under another
  name or namespace, or with webhooks off, every conversion fails. With two versions and no webhook at all, the API
  server prunes what does not fit.
fix: >-
  turn webhooks on, set skipCrds: true on the karpenter chart, and install the karpenter-crd chart with
  webhook.serviceName, serviceNamespace and port set to the controller's Service
references:
  - https://github.com/aws/karpenter-provider-aws/issues/6847
  - https://github.com/aws/karpenter-provider-aws/issues/6867
check: round_trip.webhook_unreachable
examples:
  bad: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: karpenter}
    spec:
      destination: {name: in-cluster, namespace: karpenter}
      source:
        repoURL: charts.example.com/karpenter
        chart: karpenter
        targetRevision: 1.0.14
  good: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: karpenter}
    spec:
      destination: {name: in-cluster, namespace: kube-system}
      source:
        repoURL: charts.example.com/karpenter
        chart: karpenter
        targetRevision: 1.0.14

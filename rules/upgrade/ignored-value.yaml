id: upgrade/ignored-value
severity: warning
summary: The Karpenter chart ignores a value.
why: >-
  Helm says nothing about values that a chart does not know. After 0.32 the chart no longer reads settings.aws.
fix: move it up to settings (interruptionQueueName is now interruptionQueue), or remove it
check: releases.ignored_value
examples:
  bad: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: karpenter}
    spec:
      destination: {name: in-cluster, namespace: kube-system}
      source:
        repoURL: charts.example.com/karpenter
        chart: karpenter
        targetRevision: 1.14.1
        helm:
          valuesObject: {settings: {aws: {clusterName: prod}}}
  good: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: karpenter}
    spec:
      destination: {name: in-cluster, namespace: kube-system}
      source:
        repoURL: charts.example.com/karpenter
        chart: karpenter
        targetRevision: 1.14.1
        helm:
          valuesObject: {settings: {clusterName: prod}}

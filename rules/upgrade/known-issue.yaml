id: upgrade/known-issue
severity: warning
summary: Upstream warns about this release.
why: >-
  1.8.4 has a scheduling regression, and the upgrade to 1.12 marks existing nodes as drifted. A release that the
  change does not move to is only an info.
fix: choose another patch, or prepare for the effect
references:
  - https://github.com/aws/karpenter-provider-aws/blob/v1.14.1/website/content/en/preview/upgrading/upgrade-guide.md
  - https://github.com/kubernetes-sigs/karpenter/issues/2785
check: releases.known_issue
uses: [base, live]
examples:
  base: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: karpenter}
    spec:
      destination: {name: in-cluster, namespace: kube-system}
      source:
        repoURL: charts.example.com/karpenter
        chart: karpenter
        targetRevision: 1.8.3
  bad: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: karpenter}
    spec:
      destination: {name: in-cluster, namespace: kube-system}
      source:
        repoURL: charts.example.com/karpenter
        chart: karpenter
        targetRevision: 1.8.4
  good: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: karpenter}
    spec:
      destination: {name: in-cluster, namespace: kube-system}
      source:
        repoURL: charts.example.com/karpenter
        chart: karpenter
        targetRevision: 1.8.8

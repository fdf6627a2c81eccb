id: upgrade/steps
severity: info
summary: An upgrade has steps outside Git.
why: >-
  New releases need IAM permissions, change defaults and rename metrics. The finding lists those between the two
  releases. To see them before you edit anything, give the newer release with --karpenter-version.
fix: >-
  take these steps before the change syncs
references:
  - https://github.com/aws/karpenter-provider-aws/blob/v1.14.1/website/content/en/preview/upgrading/upgrade-guide.md
check: releases.steps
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
        targetRevision: 1.6.3
  bad: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: karpenter}
    spec:
      destination: {name: in-cluster, namespace: kube-system}
      source:
        repoURL: charts.example.com/karpenter
        chart: karpenter
        targetRevision: 1.7.6
  good: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: karpenter}
    spec:
      destination: {name: in-cluster, namespace: kube-system}
      source:
        repoURL: charts.example.com/karpenter
        chart: karpenter
        targetRevision: 1.6.8

id: upgrade/unsafe-path
severity: error
summary: The move to this release skips a step, or its CRDs do not match it.
why: >-
  The way up is 0.32, then a patch of 0.33 to 0.37 with the owner-reference fix, then 1.0.6 or later, then 1.1 or
  later. Some rollbacks cannot read what is stored, or drift every node. With --base or --live the move is judged;
  the CRDs always are. Helm does not upgrade the CRDs in the main chart, so under helmfile, and under Flux without
  upgrade.crds set to CreateReplace, they stay behind.
fix: take the steps in order
references:
  - https://github.com/aws/karpenter-provider-aws/blob/v1.14.1/website/content/en/preview/upgrading/upgrade-guide.md
check: releases.unsafe_path
uses: [base, live]
examples:
  manifests: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: karpenter}
    spec:
      destination: {name: in-cluster, namespace: kube-system}
      source:
        repoURL: charts.example.com/karpenter
        chart: karpenter
        targetRevision: 1.3.0
  bad:
    base: |
      apiVersion: argoproj.io/v1alpha1
      kind: Application
      metadata: {name: karpenter}
      spec:
        destination: {name: in-cluster, namespace: kube-system}
        source:
          repoURL: charts.example.com/karpenter
          chart: karpenter
          targetRevision: 0.37.8
  good:
    base: |
      apiVersion: argoproj.io/v1alpha1
      kind: Application
      metadata: {name: karpenter}
      spec:
        destination: {name: in-cluster, namespace: kube-system}
        source:
          repoURL: charts.example.com/karpenter
          chart: karpenter
          targetRevision: 1.0.14

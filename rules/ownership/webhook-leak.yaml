id: ownership/webhook-leak
severity: error
summary: This Karpenter release leaks its webhook configurations under Argo CD.
why: >-
  At run time the controller makes its Namespace the owner of its four webhook configurations. Argo CD does not
  prune what has an owner, so they stay when an upgrade to 1.0 or webhook.enabled=false drops them, and then every
  write to a Karpenter object fails.
fix: >-
  sync 0.33.10, 0.34.11, 0.35.10, 0.36.7, 0.37.5 or a later patch with webhooks on, or delete the four
  configurations when they leave Git
references:
  - https://github.com/aws/karpenter-provider-aws/issues/6982
  - https://github.com/aws/karpenter-provider-aws/issues/7080
  - https://github.com/kubernetes-sigs/karpenter/issues/1716
  - https://github.com/argoproj/argo-cd/issues/19803
check: owners.webhook_leak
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
        targetRevision: 0.37.4
  good: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: karpenter}
    spec:
      destination: {name: in-cluster, namespace: kube-system}
      source:
        repoURL: charts.example.com/karpenter
        chart: karpenter
        targetRevision: 0.37.5

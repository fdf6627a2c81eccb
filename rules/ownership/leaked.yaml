id: ownership/leaked
severity: error
summary: An object that left Git is still in the cluster, unseen by Argo CD.
why: Argo CD tracked it, but it has an owner reference, so it is neither shown nor pruned.
fix: delete it with kubectl
references:
  - https://github.com/argoproj/argo-cd/issues/19803
check: owners.leaked
needs: [live]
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
        targetRevision: 1.0.14
  bad:
    live: |
      apiVersion: admissionregistration.k8s.io/v1
      kind: ValidatingWebhookConfiguration
      metadata:
        name: validation.webhook.karpenter.sh
        labels: {app.kubernetes.io/instance: karpenter}
        ownerReferences: [{apiVersion: v1, kind: Namespace, name: kube-system, uid: a1}]
  good:
    live: |
      {apiVersion: v1, kind: List, items: []}

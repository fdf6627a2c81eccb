id: ownership/crds-deleted
severity: error
summary: This change deletes Karpenter's CRDs.
why: >-
  Uninstalling a Helm release deletes the CRDs among its templates, as the chart karpenter-crd has them. Every pool
  and node goes with them. Argo CD never prunes a CRD, and Helm never deletes one from a chart's crds/ folder.
fix: >-
  keep the release, or first sync it with `helm.sh/resource-policy: keep` on its CRDs (from 1.2, the value
  additionalAnnotations)
check: crd_deletion.crds_deleted
needs: [base]
examples:
  base: |
    apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: karpenter, namespace: kube-system}
    spec:
      chart:
        spec:
          chart: karpenter
          version: 1.8.2
          sourceRef: {kind: HelmRepository, name: karpenter}
      values:
        settings: {clusterName: prod}
    ---
    apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: karpenter-crd, namespace: kube-system}
    spec:
      chart:
        spec:
          chart: karpenter-crd
          version: 1.8.2
          sourceRef: {kind: HelmRepository, name: karpenter}
  bad: |
    apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: karpenter, namespace: kube-system}
    spec:
      chart:
        spec:
          chart: karpenter
          version: 1.8.2
          sourceRef: {kind: HelmRepository, name: karpenter}
      values:
        settings: {clusterName: prod}
  good: |
    apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: karpenter, namespace: kube-system}
    spec:
      chart:
        spec:
          chart: karpenter
          version: 1.8.2
          sourceRef: {kind: HelmRepository, name: karpenter}
      values:
        settings: {clusterName: prod}
    ---
    apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: karpenter-crd, namespace: kube-system}
    spec:
      chart:
        spec:
          chart: karpenter-crd
          version: 1.8.2
          sourceRef: {kind: HelmRepository, name: karpenter}

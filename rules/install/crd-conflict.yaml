id: install/crd-conflict
severity: warning
summary: Two releases or Applications deliver Karpenter's CRDs.
why: >-
  The chart karpenter has the CRDs in its crds/ folder, and the chart karpenter-crd has them as templates. Helm
  refuses to install karpenter-crd after the other has created them, unless it is told to take them over, as Flux does
  by default. Argo CD applies both, so they overwrite each other whenever their versions or settings differ.
fix: install karpenter-crd first, and skip the CRDs of the other chart
check: crd_owners.conflict
examples:
  bad:
    files:
      main.tf: |
        resource "helm_release" "karpenter" {
          name = "karpenter"
          repository = "oci://charts.example.com/karpenter"
          chart = "karpenter"
          version = "1.8.2"
        }
        resource "helm_release" "crds" {
          name = "karpenter-crd"
          repository = "oci://charts.example.com/karpenter"
          chart = "karpenter-crd"
          version = "1.8.2"
          depends_on = [helm_release.karpenter]
        }
  good:
    files:
      main.tf: |
        resource "helm_release" "karpenter" {
          name = "karpenter"
          repository = "oci://charts.example.com/karpenter"
          chart = "karpenter"
          version = "1.8.2"
          skip_crds = true
          depends_on = [helm_release.crds]
        }
        resource "helm_release" "crds" {
          name = "karpenter-crd"
          repository = "oci://charts.example.com/karpenter"
          chart = "karpenter-crd"
          version = "1.8.2"
        }

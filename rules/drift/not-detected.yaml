id: drift/not-detected
severity: warning
summary: This release will not roll an edit out to running nodes.
why: >-
  Before 0.36 the drift hash cannot see the amounts of reserved resources or volumeSize. No release sees
  ipPrefixCount or the order of clusterDNS, and on 0.x the Drift feature gate may be off. Old and new nodes then
  differ.
fix: change a template annotation in the same commit, or replace the nodes yourself
references:
  - https://github.com/aws/karpenter-provider-aws/issues/5816
check: undetected.not_detected
needs: [base, live]
examples:
  base: |
    apiVersion: karpenter.sh/v1beta1
    kind: NodePool
    metadata: {name: general}
    spec:
      template:
        spec:
          nodeClassRef: {name: default}
          requirements: []
          kubelet: {kubeReserved: {memory: 1Gi}}
  manifests: |
    apiVersion: karpenter.sh/v1beta1
    kind: NodePool
    metadata: {name: general}
    spec:
      template:
        spec:
          nodeClassRef: {name: default}
          requirements: []
          kubelet: {kubeReserved: {memory: 2Gi}}
  bad:
    karpenter-version: "0.35.5"
  good:
    karpenter-version: "0.36.0"

id: kubelet/not-propagated
severity: error
summary: On 1.0.0 to 1.0.3, a pool's kubelet settings do not reach its nodes.
why: >-
  The scheduler reads the settings, but they are not copied to the NodeClaim, so the node starts with its class's
  settings or none.
fix: upgrade to 1.0.4 or later
references:
  - https://github.com/aws/karpenter-provider-aws/issues/6987
  - https://github.com/aws/karpenter-provider-aws/issues/7013
check: settings.not_propagated
examples:
  manifests: |
    apiVersion: karpenter.sh/v1beta1
    kind: NodePool
    metadata: {name: general}
    spec:
      template:
        spec:
          nodeClassRef: {name: default}
          requirements: []
          kubelet: {maxPods: 58}
  bad:
    karpenter-version: "1.0.2"
  good:
    karpenter-version: "1.0.4"

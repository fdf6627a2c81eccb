id: kubelet/cache-collision
severity: warning
summary: Two pools share one cached list of instance types.
why: >-
  Early patches key the cache by a hash that cannot see the amounts of kubeReserved, systemReserved or volumeSize.
  One pool is then scheduled with the other's allocatable capacity.
fix: upgrade to 0.32.8, 0.33.3, 0.34.3, 0.35.2 or a later patch
references:
  - https://github.com/aws/karpenter-provider-aws/issues/5816
  - https://github.com/aws/karpenter-provider-aws/issues/5832
check: settings.cache_collision
examples:
  manifests: |
    apiVersion: karpenter.sh/v1beta1
    kind: NodePool
    metadata: {name: small}
    spec:
      template:
        spec:
          nodeClassRef: {name: default}
          requirements: []
          kubelet: {kubeReserved: {memory: 1Gi}}
    ---
    apiVersion: karpenter.sh/v1beta1
    kind: NodePool
    metadata: {name: large}
    spec:
      template:
        spec:
          nodeClassRef: {name: default}
          requirements: []
          kubelet: {kubeReserved: {memory: 4Gi}}
  bad:
    karpenter-version: "0.32.7"
  good:
    karpenter-version: "0.32.8"

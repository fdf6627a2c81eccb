id: kubelet/invalid-annotation
severity: error
summary: The kubelet compatibility annotation cannot be read.
why: >-
  Karpenter reads it with Go's JSON decoder. Bad JSON or a wrong type fails the conversion or the launch.
fix: write a JSON object with the types of the v1beta1 kubelet block
check: settings.invalid_annotation
supersedes: [conversion/refused, kubelet/stale-annotation]
examples:
  karpenter-version: "1.0.14"
  bad: |
    apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata:
      name: general
      annotations:
        compatibility.karpenter.sh/v1beta1-kubelet-conversion: '{"maxPods":"58"}'
    spec:
      template:
        spec:
          nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
          requirements: []
  good: |
    apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata:
      name: general
      annotations:
        compatibility.karpenter.sh/v1beta1-kubelet-conversion: '{"maxPods":58}'
    spec:
      template:
        spec:
          nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
          requirements: []

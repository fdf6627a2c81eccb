id: nodepool/missing-startup-taint
severity: warning
summary: Cilium taints a pool's new nodes, and the pool does not say so.
why: >-
  Cilium keeps a taint on a node until its agent is ready. Unless the pool lists that taint in startupTaints,
  Karpenter takes the node to be unfit for the pending pods, and launches another. The evidence is
  set-cilium-node-taints in the ConfigMap cilium-config, or operator.setNodeTaints in the values of Cilium's chart. To
  go by that chart's defaults, pass --fetch-charts.
fix: add the taint to the pool's startupTaints
references:
  - https://github.com/aws/karpenter-provider-aws/issues/6355
check: startup_taints.missing_startup_taint
examples:
  bad: |
    apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata: {name: general}
    spec:
      template:
        spec:
          nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
          requirements: []
    ---
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: cilium-config}
    data: {set-cilium-node-taints: "true"}
  good: |
    apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata: {name: general}
    spec:
      template:
        spec:
          nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
          requirements: []
          startupTaints: [{key: node.cilium.io/agent-not-ready, value: "true", effect: NoExecute}]
    ---
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: cilium-config}
    data: {set-cilium-node-taints: "true"}

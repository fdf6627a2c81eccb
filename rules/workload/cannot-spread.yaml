id: workload/cannot-spread
severity: error
summary: Spread or affinity leaves some replicas with no node.
why: >-
  The first pods start, and the rest stay Pending. Karpenter counts the zones of every pool towards a spread, even those
  of a pool that the pods cannot use.
fix: give the pool the missing domain, or loosen the constraint
check: needs_a_pool.cannot_spread
examples:
  bad: |
    apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata: {name: general}
    spec:
      template:
        spec:
          nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
          requirements: [{key: topology.kubernetes.io/zone, operator: In, values: [eu-west-1a, eu-west-1b]}]
    ---
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: api}
    spec:
      replicas: 3
      template:
        metadata: {labels: {app: api}}
        spec:
          nodeSelector: {karpenter.sh/nodepool: general}
          affinity:
            podAntiAffinity:
              requiredDuringSchedulingIgnoredDuringExecution:
                - topologyKey: topology.kubernetes.io/zone
                  labelSelector: {matchLabels: {app: api}}
          containers: [{name: api, image: example.com/api}]
  good: |
    apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata: {name: general}
    spec:
      template:
        spec:
          nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
          requirements: [{key: topology.kubernetes.io/zone, operator: In, values: [eu-west-1a, eu-west-1b, eu-west-1c]}]
    ---
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: api}
    spec:
      replicas: 3
      template:
        metadata: {labels: {app: api}}
        spec:
          nodeSelector: {karpenter.sh/nodepool: general}
          affinity:
            podAntiAffinity:
              requiredDuringSchedulingIgnoredDuringExecution:
                - topologyKey: topology.kubernetes.io/zone
                  labelSelector: {matchLabels: {app: api}}
          containers: [{name: api, image: example.com/api}]

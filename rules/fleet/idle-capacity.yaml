id: fleet/idle-capacity
severity: warning
summary: Preferences or a least size keep a pool's nodes nearly empty.
why: >-
  Karpenter takes a preferred anti-affinity or spread for a requirement, as long as a new node can meet it. Each replica
  then holds a node of the pool's least size, and consolidation does not undo that.
fix: allow smaller sizes, or spread the pods over zones instead of nodes
check: waste.idle_capacity
uses: [live]
examples:
  bad: |
    apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata: {name: general}
    spec:
      template:
        spec:
          nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
          requirements: [{key: node.kubernetes.io/instance-type, operator: In, values: [m6i.8xlarge]}]
    ---
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: api}
    spec:
      replicas: 30
      template:
        metadata: {labels: {app: api}}
        spec:
          nodeSelector: {karpenter.sh/nodepool: general}
          affinity:
            podAntiAffinity:
              preferredDuringSchedulingIgnoredDuringExecution:
                - weight: 50
                  podAffinityTerm: {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: api}}}
          containers: [{name: api, image: example.com/api, resources: {requests: {cpu: "1", memory: 2Gi}}}]
  good: |
    apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata: {name: general}
    spec:
      template:
        spec:
          nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
          requirements: [{key: node.kubernetes.io/instance-type, operator: In, values: [m6i.8xlarge]}]
    ---
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: api}
    spec:
      replicas: 30
      template:
        metadata: {labels: {app: api}}
        spec:
          nodeSelector: {karpenter.sh/nodepool: general}
          affinity:
            podAntiAffinity:
              preferredDuringSchedulingIgnoredDuringExecution:
                - weight: 50
                  podAffinityTerm: {topologyKey: topology.kubernetes.io/zone, labelSelector: {matchLabels: {app: api}}}
          containers: [{name: api, image: example.com/api, resources: {requests: {cpu: "1", memory: 2Gi}}}]

id: consolidation/too-few-types
severity: warning
summary: Spot-to-spot consolidation is on, and a pool can never offer it 15 cheaper types.
why: >-
  Karpenter replaces one spot node with another only if at least 15 instance types are cheaper and hold its pods. In a
  narrower pool, a spot node that has grown too large stays until its pods fit elsewhere.
fix: allow more families and sizes; `karplint fit --suggest` names some
check: spot.too_few_types
examples:
  bad: |
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: karpenter}
    spec:
      template:
        spec:
          containers:
            - name: controller
              image: example.com/karpenter/controller:1.8.2
              env: [{name: FEATURE_GATES, value: SpotToSpotConsolidation=true}]
    ---
    apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata: {name: general}
    spec:
      template:
        spec:
          nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
          requirements: [{key: karpenter.k8s.aws/instance-family, operator: In, values: [m6i]}]
  good: |
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: karpenter}
    spec:
      template:
        spec:
          containers:
            - name: controller
              image: example.com/karpenter/controller:1.8.2
              env: [{name: FEATURE_GATES, value: SpotToSpotConsolidation=true}]
    ---
    apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata: {name: general}
    spec:
      template:
        spec:
          nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
          requirements: [{key: karpenter.k8s.aws/instance-family, operator: In, values: [m6i, m6a, m7i, m7a]}]

id: install/rival-controller
severity: warning
summary: A termination handler or Cluster Autoscaler competes with Karpenter.
why: >-
  A termination handler that drains Karpenter's nodes does so without Karpenter, which may launch the same type again in
  a loop. Cluster Autoscaler and Karpenter both launch a node for a pending pod, and then each removes what the other
  left empty.
fix: remove the other controller, or keep it to nodes and pods that are not Karpenter's
check: rivals.rival_controller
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
              env: [{name: INTERRUPTION_QUEUE, value: prod}]
    ---
    apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata: {name: general}
    spec:
      template:
        spec:
          nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
          requirements: [{key: karpenter.k8s.aws/instance-family, operator: In, values: [m6i]}]
    ---
    apiVersion: apps/v1
    kind: DaemonSet
    metadata: {name: termination-handler}
    spec:
      template:
        spec:
          containers: [{name: handler, image: example.com/aws-node-termination-handler:v1.25.0}]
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
              env: [{name: INTERRUPTION_QUEUE, value: prod}]
    ---
    apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata: {name: general}
    spec:
      template:
        spec:
          nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
          requirements: [{key: karpenter.k8s.aws/instance-family, operator: In, values: [m6i]}]
    ---
    apiVersion: apps/v1
    kind: DaemonSet
    metadata: {name: termination-handler}
    spec:
      template:
        spec:
          nodeSelector: {eks.amazonaws.com/nodegroup: system}
          containers: [{name: handler, image: example.com/aws-node-termination-handler:v1.25.0}]

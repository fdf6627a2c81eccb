id: workload/volume-zone
severity: warning
summary: A pod's volumes can bind in different zones.
why: >-
  An EBS volume attaches only to a node in its own zone. If two volumes of one pod are in different zones, no node can
  hold the pod, and it stays Pending until one of them is made again.
fix: "use a StorageClass with volumeBindingMode: WaitForFirstConsumer"
check: needs_a_pool.volume_zone
supersedes: [workload/unschedulable]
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
    apiVersion: storage.k8s.io/v1
    kind: StorageClass
    metadata: {name: fast}
    provisioner: ebs.csi.aws.com
    volumeBindingMode: Immediate
    ---
    apiVersion: v1
    kind: Pod
    metadata: {name: store}
    spec:
      nodeSelector: {karpenter.sh/nodepool: general}
      containers: [{name: store, image: example.com/store}]
      volumes:
        - {name: data, ephemeral: {volumeClaimTemplate: {spec: {storageClassName: fast}}}}
        - {name: logs, ephemeral: {volumeClaimTemplate: {spec: {storageClassName: fast}}}}
  good: |
    apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata: {name: general}
    spec:
      template:
        spec:
          nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
          requirements: [{key: topology.kubernetes.io/zone, operator: In, values: [eu-west-1a, eu-west-1b]}]
    ---
    apiVersion: storage.k8s.io/v1
    kind: StorageClass
    metadata: {name: fast}
    provisioner: ebs.csi.aws.com
    volumeBindingMode: WaitForFirstConsumer
    ---
    apiVersion: v1
    kind: Pod
    metadata: {name: store}
    spec:
      nodeSelector: {karpenter.sh/nodepool: general}
      containers: [{name: store, image: example.com/store}]
      volumes:
        - {name: data, ephemeral: {volumeClaimTemplate: {spec: {storageClassName: fast}}}}
        - {name: logs, ephemeral: {volumeClaimTemplate: {spec: {storageClassName: fast}}}}

id: nodepool/unsatisfiable
severity: error
summary: No node can satisfy a pool's requirements.
why: >-
  Requirements on one key are intersected, together with the template's labels. On AWS, some instance type must meet
  all of them, boot with the class's AMI family, and have room left for a pod. The finding names the fewest
  requirements that clash.
fix: loosen or remove one of the requirements
check: launching.unsatisfiable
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
          requirements:
            - {key: karpenter.k8s.aws/instance-family, operator: In, values: [m5, c5]}
            - {key: karpenter.k8s.aws/instance-generation, operator: Gt, values: ["5"]}
  good: |
    apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata: {name: general}
    spec:
      template:
        spec:
          nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
          requirements:
            - {key: karpenter.k8s.aws/instance-family, operator: In, values: [m5, c5]}
            - {key: karpenter.k8s.aws/instance-generation, operator: Gt, values: ["4"]}

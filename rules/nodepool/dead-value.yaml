id: nodepool/dead-value
severity: warning
summary: A pool lists an instance type, family, size or capacity type that it never launches.
why: >-
  The pool's other requirements, its template's labels or its limits exclude the value, or it is misspelt. The pool
  then has fewer types to fall back on than it seems to have. A type that is only newer than karplint's catalogue is
  not reported.
fix: remove the value, or loosen the requirement that excludes it
check: launching.dead_value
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
            - {key: node.kubernetes.io/instance-type, operator: In, values: [m6i.large, m6g.large]}
            - {key: kubernetes.io/arch, operator: In, values: [amd64]}
  good: |
    apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata: {name: general}
    spec:
      template:
        spec:
          nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
          requirements:
            - {key: node.kubernetes.io/instance-type, operator: In, values: [m6i.large, m6a.large]}
            - {key: kubernetes.io/arch, operator: In, values: [amd64]}

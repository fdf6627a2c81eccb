id: schema/removed-api
severity: error
summary: This release does not serve an object's API version.
why: >-
  v1beta1 is served up to 1.0, and Provisioner, AWSNodeTemplate and Machine up to 0.32. v1 came to 0.33 to 0.37 in
  later patches.
fix: run karplint migrate
check: admission.removed_api
examples:
  karpenter-version: "1.1.0"
  bad: |
    apiVersion: karpenter.sh/v1beta1
    kind: NodePool
    metadata: {name: general}
    spec:
      template:
        spec:
          nodeClassRef: {name: default}
          requirements: []
  good: |
    apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata: {name: general}
    spec:
      template:
        spec:
          nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
          requirements: []

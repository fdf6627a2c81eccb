id: disruption/ineffective-annotation
severity: warning
summary: do-not-disrupt is written where, or how, Karpenter does not read it.
why: >-
  Karpenter reads karpenter.sh/do-not-disrupt only as an annotation of a pod or of a node, with the value "true". From
  1.12, a pod may give a duration instead. On a Deployment or a NodePool itself, as a label, or with another value, it
  protects nothing.
fix: >-
  put karpenter.sh/do-not-disrupt: "true" in the annotations of the template
check: pods.ineffective_annotation
examples:
  bad: |
    apiVersion: apps/v1
    kind: Deployment
    metadata:
      name: api
      annotations: {karpenter.sh/do-not-disrupt: "true"}
    spec:
      replicas: 1
      template:
        metadata: {labels: {app: api}}
        spec:
          containers: [{name: api, image: example.com/api}]
  good: |
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: api}
    spec:
      replicas: 1
      template:
        metadata:
          annotations: {karpenter.sh/do-not-disrupt: "true"}
        spec:
          containers: [{name: api, image: example.com/api}]

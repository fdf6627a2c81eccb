id: workload/removed-key
severity: warning
summary: A workload uses a Karpenter key that this release ignores.
why: >-
  The label karpenter.sh/provisioner-name went in 0.33. The annotations do-not-evict and do-not-consolidate, and the
  taint karpenter.sh/disruption, went in 1.0. A use beside the new key is harmless.
fix: write the new key
check: removed_keys.removed_key
examples:
  karpenter-version: "1.14.1"
  bad: |
    apiVersion: v1
    kind: Pod
    metadata:
      name: report
      annotations: {karpenter.sh/do-not-evict: "true"}
    spec:
      containers: [{name: report, image: example.com/report}]
  good: |
    apiVersion: v1
    kind: Pod
    metadata:
      name: report
      annotations: {karpenter.sh/do-not-disrupt: "true"}
    spec:
      containers: [{name: report, image: example.com/report}]

id: input/render-failed
severity: error
summary: A chart or a kustomization could not be rendered.
why: >-
  helm or kustomize is missing, failed or timed out, so its objects were not checked. It is a warning for a chart
  that nothing installs, and an info for a source that cannot concern Karpenter.
fix: correct the source
always-selected: true
# Raised while the input is read, so it has neither a check nor a condition.
examples:
  bad:
    files:
      kustomization.yaml: |
        resources: [missing.yaml]
  good: |
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: settings

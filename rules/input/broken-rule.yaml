id: input/broken-rule
severity: error
summary: The condition of a custom rule fails on an object.
why: >-
  The rule cannot say whether the object is right. Usually a function was given a field that the object does not
  have.
fix: give the field a fallback, as in length(spec.taints || `[]`)
always-selected: true
# Raised while the other rules run.
examples:
  manifests: |
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: settings
  select: [team]
  bad:
    files:
      .karplint.yaml: |
        rules: [policy]
      policy/labels.yaml: |
        id: team/labels
        severity: error
        summary: Too many labels.
        fix: remove some
        condition: length(metadata.labels) > `20`
        examples: {bad: "", good: ""}
  good:
    files:
      .karplint.yaml: |
        rules: [policy]
      policy/labels.yaml: |
        id: team/labels
        severity: error
        summary: Too many labels.
        fix: remove some
        condition: length(metadata.labels || `{}`) > `20`
        examples: {bad: "", good: ""}

id: input/syntax
severity: error
summary: A file does not parse.
why: >-
  Nothing in the file can be checked or applied. A file that looks like a template for another tool is only a
  warning.
fix: correct the syntax at this position
always-selected: true
# Raised while the input is read, so it has neither a check nor a condition.
examples:
  bad: |
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: settings
    data: {level: [debug}
  good: |
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: settings
    data: {level: debug}

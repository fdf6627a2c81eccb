id: input/duplicate-key
severity: warning
summary: A mapping has the same key twice.
why: The last value wins and the first is silently lost.
fix: keep one of the two
# Raised while the input is read, so it has neither a check nor a condition.
examples:
  bad: |
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: settings
    data:
      level: debug
      level: info
  good: |
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: settings
    data:
      level: info

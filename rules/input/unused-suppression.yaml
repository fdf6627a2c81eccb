id: input/unused-suppression
severity: warning
summary: A suppression silences nothing.
why: It is left over or misspelt, and would hide a real finding later.
fix: remove it
# Raised once all other rules have run.
examples:
  select: [ownership/declared-owner]
  bad: |
    # karplint: ignore[ownership/declared-owner] set by hand
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: settings
  good: |
    # karplint: ignore[ownership/declared-owner] set by hand
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: settings
      ownerReferences: [{apiVersion: v1, kind: Pod, name: web, uid: a1}]

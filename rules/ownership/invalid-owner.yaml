id: ownership/invalid-owner
severity: error
summary: An owner reference is refused, or can never hold.
why: >-
  The API server refuses a reference without a uid, and two controllers. A namespaced owner cannot own a
  cluster-scoped object, or one in another namespace.
fix: remove metadata.ownerReferences
check: owners.invalid_owner
supersedes: [ownership/declared-owner, schema/invalid]
examples:
  bad: |
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: settings
      ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: web}]
  good: |
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: settings

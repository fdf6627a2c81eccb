id: ownership/declared-owner
severity: warning
summary: A manifest declares an owner reference.
why: >-
  The uid in it is right for one cluster at most. Anywhere else the garbage collector deletes the object within
  seconds, and Argo CD never prunes an object that has an owner.
fix: remove metadata.ownerReferences
references:
  - https://github.com/argoproj/argo-cd/issues/19803
check: owners.declared_owner
examples:
  bad: |
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: settings
      ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: web, uid: a1}]
  good: |
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: settings

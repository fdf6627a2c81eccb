id: drift/pool-deleted
severity: warning
summary: This change deletes or renames a NodePool.
why: >-
  Deleting a pool deletes its NodeClaims, and so all of its nodes at once. No budget slows that. A deployer can also
  delete a pool that stays in Git, as when its release is renamed or uninstalled. It is only an info if
  the pool is listed under `accept-deletion`, or if its deployer does not prune it.
fix: >-
  add the new pool first; then taint the old one's template, so that drift drains it within its budgets, and delete
  it once it is empty
check: deletion.pool_deleted
needs: [base]
examples:
  base: |
    apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata: {name: general}
    spec:
      template:
        spec:
          nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
          requirements: []
  bad: |
    apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata: {name: general-v2}
    spec:
      template:
        spec:
          nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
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
    ---
    apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata: {name: general-v2}
    spec:
      template:
        spec:
          nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
          requirements: []

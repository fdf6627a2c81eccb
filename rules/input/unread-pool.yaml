id: input/unread-pool
severity: warning
summary: A file defines a NodePool or a node class that was not read.
why: >-
  karplint reads manifests, charts, kustomizations and Terraform. A pool in program code, a script, another tool's
  template or a ConfigMap is not checked, and neither is one in a remote chart. Without this warning, such a repository
  would pass unread. It is only an info where the pool reaches no cluster: in a test or an example, in a generator whose
  output was checked, or in a chart whose values turn it off.
fix: pipe the finished manifests to `karplint check -`, and list the file under excludes in .karplint.yaml
always-selected: true
# Raised while the input is read, so it has neither a check nor a condition.
examples:
  bad:
    files:
      create-pool.sh: |
        kubectl apply -f - <<EOF
        apiVersion: karpenter.sh/v1
        kind: NodePool
        metadata: {name: general}
        spec:
          template:
            spec:
              nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
              requirements: []
        EOF
  good:
    files:
      raise-limit.sh: |
        kubectl patch nodepool general --type merge -p '{"spec": {"limits": {"cpu": 200}}}'

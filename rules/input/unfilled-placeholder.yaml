id: input/unfilled-placeholder
severity: warning
summary: A variable reaches the cluster as text, because its deployer fills nothing in.
why: >-
  Argo CD substitutes nothing in the files that it reads, Flux does so only with a postBuild, and Terraform only in a
  template. The rule looks for ${NAME} in pools, classes and the values of Karpenter's chart, outside userData. It
  stays quiet on a file that nothing here is seen to deliver, as a script may fill that in.
fix: write the value out
check: unfilled.unfilled_placeholder
examples:
  bad:
    manifests: |
      apiVersion: argoproj.io/v1alpha1
      kind: Application
      metadata: {name: nodes}
      spec:
        destination: {name: in-cluster}
        source: {repoURL: https://git.example.com/gitops.git, path: nodes}
    files:
      nodes/class.yaml: |
        apiVersion: karpenter.k8s.aws/v1
        kind: EC2NodeClass
        metadata: {name: default}
        spec:
          role: nodes-${CLUSTER}
          amiSelectorTerms: [{alias: al2023@v20250101}]
          subnetSelectorTerms: [{id: subnet-1}]
          securityGroupSelectorTerms: [{id: sg-1}]
  good:
    manifests: |
      apiVersion: argoproj.io/v1alpha1
      kind: Application
      metadata: {name: nodes}
      spec:
        destination: {name: in-cluster}
        source: {repoURL: https://git.example.com/gitops.git, path: nodes}
    files:
      nodes/class.yaml: |
        apiVersion: karpenter.k8s.aws/v1
        kind: EC2NodeClass
        metadata: {name: default}
        spec:
          role: nodes-prod
          amiSelectorTerms: [{alias: al2023@v20250101}]
          subnetSelectorTerms: [{id: subnet-1}]
          securityGroupSelectorTerms: [{id: sg-1}]

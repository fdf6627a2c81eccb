id: live/unhealthy
severity: warning
summary: The live export shows a class, a pool or a claim in trouble.
why: >-
  A class that is not ready, or a pool at its limit, launches no node. A claim that never registers is paid for, and
  runs nothing. A claim that has drifted is waiting to be replaced.
fix: mend what Karpenter's message names
check: unhealthy.unhealthy
needs: [live]
examples:
  bad:
    manifests: |
      apiVersion: karpenter.k8s.aws/v1
      kind: EC2NodeClass
      metadata: {name: default}
      spec:
        role: nodes
        amiSelectorTerms: [{alias: al2023@v20260101}]
        subnetSelectorTerms: [{tags: {karpenter.sh/discovery: prod}}]
        securityGroupSelectorTerms: [{tags: {karpenter.sh/discovery: prod}}]
    live: |
      apiVersion: karpenter.k8s.aws/v1
      kind: EC2NodeClass
      metadata: {name: default}
      spec:
        role: nodes
        amiSelectorTerms: [{alias: al2023@v20260101}]
        subnetSelectorTerms: [{tags: {karpenter.sh/discovery: prod}}]
        securityGroupSelectorTerms: [{tags: {karpenter.sh/discovery: prod}}]
      status:
        conditions:
          - {type: SubnetsReady, status: "False", message: SubnetSelector did not match any Subnets}
  good:
    manifests: |
      apiVersion: karpenter.k8s.aws/v1
      kind: EC2NodeClass
      metadata: {name: default}
      spec:
        role: nodes
        amiSelectorTerms: [{alias: al2023@v20260101}]
        subnetSelectorTerms: [{tags: {karpenter.sh/discovery: prod}}]
        securityGroupSelectorTerms: [{tags: {karpenter.sh/discovery: prod}}]
    live: |
      apiVersion: karpenter.k8s.aws/v1
      kind: EC2NodeClass
      metadata: {name: default}
      spec:
        role: nodes
        amiSelectorTerms: [{alias: al2023@v20260101}]
        subnetSelectorTerms: [{tags: {karpenter.sh/discovery: prod}}]
        securityGroupSelectorTerms: [{tags: {karpenter.sh/discovery: prod}}]
      status:
        conditions:
          - {type: Ready, status: "True"}

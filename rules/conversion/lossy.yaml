id: conversion/lossy
severity: error
summary: A value is lost in conversion.
why: >-
  The stored API version has no place for it, so the cluster does not do what the manifest says, and the object
  changes on every apply.
fix: remove the value, or use the API version that the cluster stores
check: round_trip.lossy
examples:
  manifests: |
    apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata: {name: general}
    spec:
      template:
        spec:
          nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
          requirements: []
          terminationGracePeriod: 1h
  bad:
    karpenter-version: "0.37.8"
  good:
    karpenter-version: "1.0.14"

id: conversion/not-idempotent
severity: warning
summary: A value is respelled by conversion, so the object changes on every apply.
why: >-
  An object that is not written in the stored API version passes through Karpenter's Go types. If a value comes back
  in another spelling, each sync raises the generation and the object never matches Git.
fix: write the value as it is read back
check: round_trip.not_idempotent
examples:
  karpenter-version: "1.0.14"
  bad: |
    apiVersion: karpenter.sh/v1beta1
    kind: NodePool
    metadata: {name: general}
    spec:
      limits: {cpu: 1000}
      template:
        spec:
          nodeClassRef: {name: default}
          requirements: []
  good: |
    apiVersion: karpenter.sh/v1beta1
    kind: NodePool
    metadata: {name: general}
    spec:
      limits: {cpu: 1k}
      template:
        spec:
          nodeClassRef: {name: default}
          requirements: []

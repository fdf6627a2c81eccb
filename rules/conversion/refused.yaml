id: conversion/refused
severity: error
summary: The conversion webhook refuses an object.
why: The schema accepts a value that Karpenter cannot decode, such as a duration without its last unit.
fix: correct the value
check: round_trip.refused
examples:
  karpenter-version: "1.0.14"
  bad: |
    apiVersion: karpenter.sh/v1beta1
    kind: NodePool
    metadata: {name: general}
    spec:
      disruption: {expireAfter: 1h30}
      template:
        spec:
          nodeClassRef: {name: default}
          requirements: []
  good: |
    apiVersion: karpenter.sh/v1beta1
    kind: NodePool
    metadata: {name: general}
    spec:
      disruption: {expireAfter: 1h30m}
      template:
        spec:
          nodeClassRef: {name: default}
          requirements: []

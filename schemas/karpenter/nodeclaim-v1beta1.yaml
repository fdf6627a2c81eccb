$ref: resource
x-by-release:
  - {releases: 0.35.., required: [spec]}
properties:
  spec:
    $ref: claimV1beta1
    properties:
      resources: {$ref: resources}

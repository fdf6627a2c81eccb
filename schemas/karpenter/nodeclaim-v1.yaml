$ref: resource
required: [spec]
properties:
  spec:
    $ref: claimV1
    properties:
      resources: {$ref: resources}

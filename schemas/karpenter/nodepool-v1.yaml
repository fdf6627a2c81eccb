$ref: resource
required: [spec]
properties:
  spec:
    type: object
    required: [template]
    x-rules: [static-pool]
    properties:
      weight: {$ref: weight}
      limits: {$ref: quantities}
      replicas: {$ref: count, x-releases: 1.8..}
      template:
        type: object
        required: [spec]
        properties:
          metadata: {$ref: templateMetadata}
          spec: {$ref: claimV1}
      disruption:
        type: object
        required: [consolidateAfter]
        x-by-release:
          - {releases: CONVERSION_KEEPS_ALIAS, default: {consolidateAfter: 0s}}
        properties:
          consolidateAfter: {$ref: durationOrNever}
          consolidationPolicy:
            type: string
            default: WhenEmptyOrUnderutilized
            enum: [WhenEmpty, WhenEmptyOrUnderutilized, Balanced]
            x-by-release:
              - {releases: ..1.13, enum: [WhenEmpty, WhenEmptyOrUnderutilized]}
          budgets:
            $ref: budgets
            items:
              $ref: budget
              properties:
                reasons:
                  type: array
                  items: {type: string, enum: [Underutilized, Empty, Drifted]}
                  x-by-release:
                    - {releases: 1.8.., maxItems: 50}
                    - {releases: 1.13.., uniqueItems: true}

$ref: resource
x-by-release:
  - {releases: 0.35.., required: [spec]}
properties:
  spec:
    type: object
    x-by-release:
      - {releases: 0.32.2.., required: [template]}
    properties:
      weight: {$ref: weight}
      limits: {$ref: quantities}
      template:
        type: object
        x-by-release:
          - {releases: 0.32.2.., required: [spec]}
        properties:
          metadata: {$ref: templateMetadata}
          spec:
            $ref: claimV1beta1
            properties:
              resources:
                $ref: resources
                x-by-release:
                  - {releases: 0.34.., maxProperties: 0}
      disruption:
        type: object
        default: {consolidationPolicy: WhenUnderutilized, expireAfter: 720h}
        x-rules: [consolidation-v1beta1]
        properties:
          consolidateAfter: {$ref: durationOrNever}
          expireAfter: {$ref: durationOrNever, default: 720h}
          consolidationPolicy: {type: string, default: WhenUnderutilized, enum: [WhenEmpty, WhenUnderutilized]}
          budgets:
            $ref: budgets
            x-releases: 0.34..
            x-by-release:
              - {releases: 0.34.0, x-rules: [some-budget-window]}
            items:
              $ref: budget
              x-by-release:
                - releases: 0.34.0..0.34.4, 0.35.0..0.35.3
                  properties:
                    duration:
                      type: string
                      pattern: '^\d+[hm]+(0s)?$'
                      x-expects: a duration in either hours or minutes, such as 8h or 90m

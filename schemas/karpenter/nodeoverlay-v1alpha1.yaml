$ref: resource
required: [spec]
properties:
  spec:
    type: object
    required: [requirements]
    x-rules: [one-price]
    properties:
      requirements: {type: array, maxItems: 100, items: {$ref: requirement}}
      capacity: {$ref: quantities, x-rules: [extended-resources-only]}
      weight: {type: integer, minimum: 1, maximum: 10000}
      price: {type: string, pattern: '^\d+(\.\d+)?$', x-expects: a price such as "0.25"}
      priceAdjustment:
        type: string
        pattern: '^([-+](\d*\.)?\d+|\+(\d*\.)?\d+%|-\d\d?(\.\d+)?%|-100%)$'
        x-expects: a signed amount or percentage such as "+0.1" or "-10%", not below -100%

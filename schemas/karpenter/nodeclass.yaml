# The class of EKS Auto Mode. AWS publishes no CRD, and adds fields without a release. So this has the fields that the
# EKS user guide names, and only the constraints that are unlikely to be lifted.
$ref: resource
required: [spec]
properties:
  spec:
    type: object
    required: [subnetSelectorTerms, securityGroupSelectorTerms]
    properties:
      role: {type: string, maxLength: 64, x-rules: [not-empty]}
      instanceProfile: {$ref: string}
      subnetSelectorTerms: &subnets
        type: array
        maxItems: 30
        x-rules: [not-empty, terms-select, id-stands-alone]
        items:
          type: object
          properties:
            id: {type: string, pattern: 'subnet-[\da-z]', x-expects: a subnet id such as subnet-0123abcd}
            tags: {$ref: selectorTags}
      securityGroupSelectorTerms: &groups
        type: array
        maxItems: 30
        x-rules: [not-empty, terms-select, id-stands-alone, name-stands-alone]
        items:
          type: object
          properties:
            id: {type: string, pattern: 'sg-[\da-z]', x-expects: a security group id such as sg-0123abcd}
            name: {$ref: string}
            tags: {$ref: selectorTags}
      podSubnetSelectorTerms: {<<: *subnets, x-rules: []}
      podSecurityGroupSelectorTerms: {<<: *groups, x-rules: []}
      capacityReservationSelectorTerms: {type: array, items: {$ref: opaque}}
      placementGroupSelector: {$ref: opaque}
      snatPolicy: {type: string, default: Random, enum: [Random, Disabled]}
      networkPolicy: {type: string, default: DefaultAllow, enum: [DefaultAllow, DefaultDeny]}
      networkPolicyEventLogs: {type: string, default: Disabled, enum: [Enabled, Disabled]}
      ephemeralStorage:
        type: object
        default: {size: 80Gi, iops: 3000, throughput: 125}
        properties:
          size: {$ref: volumeSize, default: 80Gi}
          iops: {type: integer, default: 3000, minimum: 3000, maximum: 16000}
          throughput: {type: integer, default: 125, minimum: 125, maximum: 1000}
          kmsKeyID: {$ref: string}
      advancedNetworking:
        type: object
        properties:
          associatePublicIPAddress: {$ref: boolean}
          httpsProxy: {$ref: string}
          noProxy: {$ref: strings}
          ipv4PrefixSize: {$ref: string}
          networkInterfaces: {type: array, items: {$ref: opaque}}
      advancedSecurity: {type: object, properties: {fips: {$ref: boolean}}}
      advancedCompute: {$ref: opaque}
      certificateBundles:
        type: array
        items: {type: object, properties: {name: {$ref: string}, data: {$ref: string}}}
      tags:
        $ref: stringMap
        x-rules: [instance-tags]
        x-reserved-keys:
          [karpenter.sh/provisioner-name, karpenter.sh/nodepool, karpenter.sh/nodeclaim, karpenter.sh/managed-by,
           eks.amazonaws.com/nodeclass]

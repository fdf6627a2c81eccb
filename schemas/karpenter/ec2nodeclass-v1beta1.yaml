$ref: resource
properties:
  spec:
    $ref: nodeClass
    required: [amiFamily, securityGroupSelectorTerms, subnetSelectorTerms]
    x-rules: [role-or-profile, custom-needs-terms]
    x-by-release:
      - releases: ..0.32.1
        required: [amiFamily, role, securityGroupSelectorTerms, subnetSelectorTerms]
        x-rules: [custom-needs-terms]
    properties:
      instanceProfile: {type: string, x-rules: [not-empty], x-releases: 0.32.2..}
      instanceStorePolicy: {type: string, enum: [RAID0], x-releases: 0.34..}
      associatePublicIPAddress: {$ref: boolean, x-releases: 0.35..}
      metadataOptions:
        $ref: metadataOptions
        # On 1.0 an absent block gets one hop, but a block without the field still gets two.
        x-by-release:
          - releases: ..0.37
            default: {httpEndpoint: enabled, httpProtocolIPv6: disabled, httpPutResponseHopLimit: 2, httpTokens: required}
        properties:
          httpPutResponseHopLimit: {$ref: hopLimit, default: 2}
      tags:
        $ref: stringMap
        x-rules: [instance-tags]
        x-reserved-keys: [karpenter.sh/managed-by, karpenter.sh/nodepool, karpenter.sh/nodeclaim, karpenter.k8s.aws/ec2nodeclass]
        x-by-release:
          - {releases: ..0.34, x-reserved-keys: [karpenter.sh/managed-by, karpenter.sh/nodepool, karpenter.sh/provisioner-name]}
      amiFamily:
        type: string
        enum: [AL2, AL2023, Bottlerocket, Ubuntu, Custom, Windows2019, Windows2022]
        x-by-release:
          - {releases: ..0.34, enum: [AL2, Bottlerocket, Ubuntu, Custom, Windows2019, Windows2022]}
      amiSelectorTerms:
        type: array
        maxItems: 30
        items: {$ref: amiTerm}
        x-rules: [terms-select, id-stands-alone]
        x-by-release:
          - {releases: ..0.32.1, x-rules: [terms-select, id-stands-alone, owner-without-tags]}
      blockDeviceMappings:
        $ref: blockDevices
        items:
          $ref: blockDevice
          properties:
            ebs:
              $ref: ebs
              x-by-release:
                - releases: ..0.36
                  properties:
                    volumeSize: {$ref: volumeSize, type: [integer, string], x-rules: [is-quantity]}

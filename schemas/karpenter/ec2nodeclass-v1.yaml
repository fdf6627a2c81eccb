$ref: resource
properties:
  spec:
    $ref: nodeClass
    required: [amiSelectorTerms, securityGroupSelectorTerms, subnetSelectorTerms]
    x-rules: [role-or-profile, family-fits-alias]
    properties:
      instanceProfile: {type: string, x-rules: [not-empty]}
      instanceStorePolicy: {type: string, enum: [RAID0]}
      associatePublicIPAddress: {$ref: boolean}
      ipPrefixCount: {$ref: count, x-releases: 1.8..}
      kubelet: {$ref: kubelet}
      metadataOptions: {$ref: metadataOptions}
      tags:
        $ref: stringMap
        x-rules: [instance-tags]
        x-reserved-keys: ["eks:eks-cluster-name", karpenter.sh/nodepool, karpenter.sh/nodeclaim, karpenter.k8s.aws/ec2nodeclass]
      amiFamily:
        type: string
        enum: [AL2, AL2023, Bottlerocket, Custom, Windows2019, Windows2022, Windows2025]
        x-by-release:
          - {releases: ..1.8, enum: [AL2, AL2023, Bottlerocket, Custom, Windows2019, Windows2022]}
      amiSelectorTerms:
        type: array
        minItems: 1
        maxItems: 30
        x-rules: [terms-select, ami-terms-stand-alone]
        items:
          $ref: amiTerm
          properties:
            ssmParameter: {$ref: string, x-releases: 1.4..}
            alias:
              type: string
              maxLength: 30
              x-rules: [alias-family, alias-version]
              x-by-release:
                - {releases: ..0.37, x-rules: [alias-family]}
      blockDeviceMappings:
        $ref: blockDevices
        items:
          $ref: blockDevice
          properties:
            ebs:
              $ref: ebs
              properties:
                volumeInitializationRate: {type: integer, minimum: 100, maximum: 300, x-releases: 1.5..}
      capacityReservationSelectorTerms:
        x-releases: 1.3..
        type: array
        maxItems: 30
        x-rules: [terms-select, id-stands-alone]
        items:
          type: object
          properties:
            id: {type: string, pattern: '^cr-[\da-z]+$', x-expects: a reservation id such as cr-0123abcd}
            ownerID: {type: string, pattern: '^\d{12}$', x-expects: an account id of 12 digits}
            instanceMatchCriteria: {type: string, enum: [open, targeted], x-releases: 1.8..}
            tags: {$ref: selectorTags}
      placementGroupSelector:
        x-releases: 1.11..
        type: object
        x-rules: [name-or-id]
        properties:
          id: {type: string, pattern: '^pg-[\da-z]+$', x-expects: a placement group id such as pg-0123abcd}
          name: {type: string, minLength: 1}
      networkInterfaces:
        x-releases: 1.11..
        type: array
        maxItems: 150
        x-rules: [network-interfaces]
        items:
          type: object
          required: [deviceIndex, interfaceType, networkCardIndex]
          properties:
            deviceIndex: {$ref: count}
            networkCardIndex: {$ref: count}
            interfaceType: {type: string, enum: [interface, efa-only]}
      connectionTracking:
        x-releases: 1.13..
        type: object
        x-rules: [not-empty]
        properties:
          tcpEstablishedTimeout: {type: integer, minimum: 60, maximum: 432000}
          udpStreamTimeout: {type: integer, minimum: 60, maximum: 180}
          udpTimeout: {type: integer, minimum: 30, maximum: 60}
      cpuOptions:
        x-releases: 1.13..
        type: object
        properties:
          nestedVirtualization: {$ref: switch}

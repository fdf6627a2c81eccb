# Parts that Karpenter's kinds share. The x- keywords are described in CONTRIBUTING.md.
$defs:
  string: {type: string}
  boolean: {type: boolean}
  count: {type: integer, minimum: 0}
  percent: {type: integer, minimum: 0, maximum: 100}
  strings: {type: array, items: {type: string}}
  stringMap: {type: object, additionalProperties: {type: string}}
  opaque: {type: object, x-opaque: true}

  quantityText:
    type: string
    pattern: '^[-+]?(\d+(\.\d*)?|\.\d+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?(\d+(\.\d*)?|\.\d+))?$'
    x-expects: a quantity such as 100, 500m or 64Gi
  quantity: {$ref: quantityText, type: [integer, string]}
  quantities: {type: object, additionalProperties: {$ref: quantity}}

  durationOrNever:
    type: string
    pattern: '^((\d+[smh])+|Never)$'
    x-expects: a duration in hours, minutes and seconds such as 720h or 1h30m, or Never
    x-by-release:
      # Each half of the pattern had only one anchor.
      - {releases: ..1.3, pattern: '^\d+[smh]|Never$'}
  gracePeriod:
    type: string
    pattern: '^(\d+[smh])+$'
    x-expects: a duration in hours, minutes and seconds such as 48h or 1h30m

  labelKey:
    type: string
    pattern: '^([a-z\d]([-a-z\d]*[a-z\d])?(\.[a-z\d]([-a-z\d]*[a-z\d])?)*/)?[A-Za-z\d]([-\w.]*[A-Za-z\d])?$'
    x-expects: letters, digits, '-', '_' or '.' that start and end with a letter or digit, after an optional domain and '/'
  templateMetadata:
    type: object
    properties:
      annotations: {$ref: stringMap}
      labels:
        type: object
        maxProperties: 100
        x-rules: [template-labels]
        additionalProperties:
          type: string
          maxLength: 63
          pattern: '^([A-Za-z\d]([-\w.]*[A-Za-z\d])?)?$'
          x-expects: letters, digits, '-', '_' or '.' that start and end with a letter or digit

  taints:
    type: array
    items:
      type: object
      required: [effect, key]
      properties:
        key: {$ref: labelKey, minLength: 1}
        value: {$ref: labelKey}
        effect: {type: string, enum: [NoSchedule, PreferNoSchedule, NoExecute]}
        timeAdded: {type: string, format: date-time, x-expects: "a time such as 2025-01-31T09:00:00Z"}

  requirement:
    type: object
    required: [key, operator]
    x-rules: [requirement-values]
    properties:
      key: {$ref: labelKey, maxLength: 316, x-rules: [requirement-key]}
      operator:
        type: string
        enum: [In, NotIn, Exists, DoesNotExist, Gt, Lt, Gte, Lte]
        x-by-release:
          - {releases: ..1.8, enum: [In, NotIn, Exists, DoesNotExist, Gt, Lt]}
      values: {$ref: strings}
  minValues: {type: integer, minimum: 1, maximum: 50}
  requirementsV1:
    type: array
    maxItems: 100
    items:
      $ref: requirement
      properties:
        minValues: {$ref: minValues}
  requirementsV1beta1:
    type: array
    maxItems: 30
    x-by-release:
      - {releases: SERVES_V1, maxItems: 100}
    items:
      $ref: requirement
      properties:
        minValues: {$ref: minValues, x-releases: 0.35..}

  referencePart:
    type: string
    x-by-release:
      - {releases: 1.1.., x-rules: [not-empty]}
  claimV1:
    type: object
    required: [nodeClassRef, requirements]
    properties:
      expireAfter: {$ref: durationOrNever, default: 720h}
      terminationGracePeriod: {$ref: gracePeriod}
      requirements: {$ref: requirementsV1}
      taints: {$ref: taints}
      startupTaints: {$ref: taints}
      nodeClassRef:
        type: object
        required: [group, kind, name]
        properties:
          kind: {$ref: referencePart}
          name: {$ref: referencePart}
          group:
            $ref: referencePart
            x-expects: an API group without a version, such as karpenter.k8s.aws
            x-by-release:
              - {releases: 1.0.., pattern: '^[^/]*$'}
  claimV1beta1:
    type: object
    required: [nodeClassRef, requirements]
    properties:
      requirements: {$ref: requirementsV1beta1}
      taints: {$ref: taints}
      startupTaints: {$ref: taints}
      kubelet:
        $ref: kubelet
        properties:
          kubeReserved: {$ref: reservedV1beta1}
          systemReserved: {$ref: reservedV1beta1}
      nodeClassRef:
        type: object
        required: [name]
        properties:
          apiVersion: {$ref: string}
          kind: {$ref: string}
          name: {$ref: string}
  resources:
    type: object
    properties:
      requests: {$ref: quantities}

  reserved: {type: object, x-rules: [reserved-resources], additionalProperties: {$ref: quantityText}}
  reservedV1beta1:
    $ref: reserved
    x-by-release:
      - {releases: RESERVED_ARE_QUANTITIES, additionalProperties: {$ref: quantity}}
  thresholds:
    type: object
    x-rules: [eviction-signals]
    additionalProperties:
      type: string
      pattern: '^((\d\d?(\.\d\d?)?|100(\.00?)?)%|[-+]?(\d+(\.\d*)?|\.\d+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?(\d+(\.\d*)?|\.\d+))?)?$'
      x-expects: a percentage such as 5% or a quantity such as 500Mi
  kubelet:
    type: object
    x-rules: [image-gc-thresholds, soft-evictions]
    properties:
      clusterDNS: {$ref: strings}
      maxPods: {$ref: count}
      podsPerCore: {$ref: count}
      systemReserved: {$ref: reserved}
      kubeReserved: {$ref: reserved}
      evictionHard: {$ref: thresholds}
      evictionSoft: {$ref: thresholds}
      evictionSoftGracePeriod: {$ref: stringMap, x-rules: [eviction-signals]}
      evictionMaxPodGracePeriod: {type: integer}
      imageGCHighThresholdPercent: {$ref: percent}
      imageGCLowThresholdPercent: {$ref: percent}
      cpuCFSQuota: {$ref: boolean}

  budgets: {type: array, maxItems: 50, default: [{nodes: 10%}], x-rules: [budget-windows]}
  budget:
    type: object
    required: [nodes]
    properties:
      nodes:
        type: string
        default: 10%
        pattern: '^(\d+|(\d\d?|100)%)$'
        x-expects: a number of nodes such as "5" or a percentage such as 10%
      schedule:
        type: string
        # Anything after a macro, or before the last five fields, passes. It is written so as not to backtrack.
        pattern: '^(@(annually|yearly|monthly|weekly|daily|midnight|hourly)|(?=(?s:.*).$)(?s:.*).\s(?>.+?\s){3}.+$)'
        x-expects: five cron fields such as "0 9 * * mon-fri", or a macro such as @daily
      duration:
        type: string
        pattern: '^(\d+[hm]|\d+h\d+m)(0s)?$'
        x-expects: a duration in hours and minutes such as 8h or 90m
  weight: {type: integer, minimum: 1, maximum: 100}

  selectorTags: {$ref: stringMap, maxProperties: 20, x-rules: [selector-tags]}
  amiTerm:
    type: object
    properties:
      id: {type: string, pattern: 'ami-[\da-z]', x-expects: an AMI id such as ami-0123abcd}
      name: {$ref: string}
      owner: {$ref: string}
      tags: {$ref: selectorTags}
  volumeSize:
    type: string
    # Of the Ti sizes, 18, 19, 28, 29, 38, 39, 48 and 49 are refused, and a unit alone passes.
    pattern: '^(([1-9]\d{0,3}|[1-4]\d{4}|5[0-8]\d{3}|59000)Gi|([1-9]\d{0,3}|[1-5]\d{4}|6[0-3]\d{3}|64000)G|([1-9]|[1-5][0-7]|58)?Ti|([1-9]|[1-5]\d|6[0-4])?T)$'
    x-expects: a whole size in Gi or G such as 100Gi, up to 59000Gi (or most sizes up to 58Ti or 64T)
  ebs:
    type: object
    x-rules: [volume-source]
    properties:
      deleteOnTermination: {$ref: boolean}
      encrypted: {$ref: boolean}
      iops: {type: integer}
      kmsKeyID: {$ref: string}
      snapshotID: {$ref: string}
      throughput: {type: integer}
      volumeSize: {$ref: volumeSize}
      volumeType: {type: string, enum: [standard, io1, io2, gp2, sc1, st1, gp3]}
  blockDevices: {type: array, maxItems: 50, x-rules: [one-root-volume]}
  blockDevice:
    type: object
    properties:
      deviceName: {$ref: string}
      rootVolume: {$ref: boolean}
  switch: {type: string, enum: [enabled, disabled]}
  hopLimit: {type: integer, minimum: 1, maximum: 64}
  metadataOptions:
    type: object
    default: {httpEndpoint: enabled, httpProtocolIPv6: disabled, httpPutResponseHopLimit: 1, httpTokens: required}
    properties:
      httpEndpoint: {$ref: switch, default: enabled}
      httpProtocolIPv6: {$ref: switch, default: disabled}
      httpPutResponseHopLimit: {$ref: hopLimit, default: 1}
      httpTokens: {type: string, enum: [required, optional], default: required}
  nodeClass:
    type: object
    properties:
      role: {type: string, x-rules: [not-empty]}
      context: {$ref: string}
      userData: {$ref: string}
      detailedMonitoring: {$ref: boolean}
      subnetSelectorTerms:
        type: array
        maxItems: 30
        x-rules: [not-empty, terms-select, id-stands-alone]
        items:
          type: object
          properties:
            id: {type: string, pattern: 'subnet-[\da-z]', x-expects: a subnet id such as subnet-0123abcd}
            tags: {$ref: selectorTags}
      securityGroupSelectorTerms:
        type: array
        maxItems: 30
        x-rules: [not-empty, terms-select, id-stands-alone, name-stands-alone]
        items:
          type: object
          properties:
            id: {type: string, pattern: 'sg-[\da-z]', x-expects: a security group id such as sg-0123abcd}
            name: {$ref: string}
            tags: {$ref: selectorTags}

  resource:
    type: object
    properties:
      apiVersion: {$ref: string}
      kind: {$ref: string}
      metadata: {$ref: opaque}
      status: {$ref: opaque}

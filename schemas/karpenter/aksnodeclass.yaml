# v1alpha2 and v1beta1 have the same fields. The releases here are Azure's.
$ref: resource
properties:
  spec:
    type: object
    x-rules: [fips-image, swap-needs-the-kubelet]
    properties:
      imageFamily:
        type: string
        default: Ubuntu
        enum: [Ubuntu, Ubuntu2204, Ubuntu2404, AzureLinux]
        x-by-release:
          - {releases: ..1.6.2, default: Ubuntu2204, enum: [Ubuntu, Ubuntu2204, AzureLinux]}
          - {releases: ..1.6.1, enum: [Ubuntu2204, AzureLinux]}
      fipsMode: {type: string, enum: [FIPS, Disabled], x-releases: 1.6.2..}
      maxPods:
        $ref: count
        x-by-release:
          - {releases: 0.7.5.., minimum: 10, maximum: 250}
      osDiskSizeGB:
        type: integer
        default: 128
        minimum: 30
        x-by-release:
          - {releases: ..1.3, minimum: 100}
          - {releases: 1.6.3.., maximum: 2048}
      vnetSubnetID:
        type: string
        pattern: '(?i)^/subscriptions/[^/]+/resourceGroups/[-\w().]{0,89}[-\w()]/providers/Microsoft\.Network/virtualNetworks/[^/]+/subnets/[^/]+$'
        x-expects: a subnet's whole id, from /subscriptions/ to /subnets/ and its name
      tags:
        $ref: stringMap
        x-by-release:
          - {releases: 1.6.2.., x-rules: [azure-tags]}
      security: {type: object, x-releases: 1.6.5.., properties: {encryptionAtHost: {$ref: boolean}}}
      artifactStreaming: {type: object, x-releases: 1.10.., properties: {enabled: {$ref: boolean}}}
      gpu: {type: object, x-releases: 1.12.., properties: {mode: {type: string, default: Driver, enum: [Driver, None]}}}
      kubelet:
        type: object
        x-rules: [image-gc-thresholds]
        properties:
          allowedUnsafeSysctls: {$ref: strings}
          containerLogMaxFiles: {type: integer, default: 5, minimum: 2}
          containerLogMaxSize:
            <<: &size {type: string, pattern: '^\d+[KMGTPE]i?$', x-expects: a whole number with a unit such as 50Mi}
            default: 50Mi
          cpuCFSQuota: {$ref: boolean, default: true}
          cpuCFSQuotaPeriod: {$ref: string, default: 100ms}
          cpuManagerPolicy: {type: string, default: none, enum: [none, static]}
          topologyManagerPolicy: {type: string, default: none, enum: [none, best-effort, restricted, single-numa-node]}
          imageGCHighThresholdPercent: {$ref: percent}
          imageGCLowThresholdPercent: {$ref: percent}
          podPidsLimit: {type: integer}
          failSwapOn: {$ref: boolean, x-releases: 1.10..}
      localDNS:
        type: object
        x-releases: 1.6.7..
        required: [mode, kubeDNSOverrides, vnetDNSOverrides]
        properties:
          mode: {type: string, enum: [Preferred, Required, Disabled]}
          kubeDNSOverrides: &overrides
            type: array
            maxItems: 100
            x-rules: [dns-zones]
            items:
              type: object
              x-rules: [dns-override]
              required:
                [zone, protocol, queryLogging, forwardDestination, forwardPolicy, maxConcurrent, cacheDuration,
                 serveStale, serveStaleDuration]
              properties:
                zone:
                  type: string
                  minLength: 1
                  maxLength: 254
                  pattern: '^(\.|[A-Za-z\d]([-\w]{0,61}[A-Za-z\d])?(\.[A-Za-z\d]([-\w]{0,61}[A-Za-z\d])?)*\.?)$'
                  x-expects: a domain name, or "." for all
                protocol: {type: string, enum: [PreferUDP, ForceTCP]}
                queryLogging: {type: string, enum: [Error, Log]}
                forwardDestination: {type: string, enum: [ClusterCoreDNS, VnetDNS]}
                forwardPolicy: {type: string, enum: [Sequential, RoundRobin, Random]}
                maxConcurrent: {$ref: count}
                cacheDuration: {$ref: gracePeriod}
                serveStale: {type: string, enum: [Verify, Immediate, Disable]}
                serveStaleDuration: {$ref: gracePeriod}
          vnetDNSOverrides:
            <<: *overrides
            x-rules: [dns-zones, outside-not-to-coredns]
            x-by-release:
              - {releases: 1.6.7, x-rules: [dns-zones, root-not-to-coredns]}
      linuxOSConfig:
        type: object
        x-releases: 1.10..
        properties:
          swapFileSize: *size
          transparentHugePageEnabled: {type: string, enum: [always, madvise, never]}
          transparentHugePageDefrag: {type: string, enum: [always, defer, defer+madvise, madvise, never]}
          sysctls:
            type: object
            x-rules: [sysctls-in-order]
            properties:
              netIPv4IPLocalPortRange: {type: string, pattern: '^\d+ \d+$', x-expects: two ports such as "32768 60999"}
              netIPv4TCPTwReuse: {$ref: boolean}
              fsAioMaxNr: {type: integer, minimum: 65536, maximum: 6553500}
              fsFileMax: {type: integer, minimum: 8192, maximum: 12000500}
              fsInotifyMaxUserWatches: {type: integer, minimum: 781250, maximum: 2097152}
              fsNrOpen: {type: integer, minimum: 8192, maximum: 20000500}
              kernelThreadsMax: {type: integer, minimum: 20, maximum: 513785}
              netCoreNetdevMaxBacklog: {type: integer, minimum: 1000, maximum: 3240000}
              netCoreOptmemMax: {type: integer, minimum: 20480, maximum: 4194304}
              netCoreRmemDefault: {type: integer, minimum: 212992, maximum: 134217728}
              netCoreRmemMax: {type: integer, minimum: 212992, maximum: 134217728}
              netCoreSomaxconn: {type: integer, minimum: 4096, maximum: 3240000}
              netCoreWmemDefault: {type: integer, minimum: 212992, maximum: 134217728}
              netCoreWmemMax: {type: integer, minimum: 212992, maximum: 134217728}
              netIPv4NeighDefaultGcThresh1: {type: integer, minimum: 128, maximum: 80000}
              netIPv4NeighDefaultGcThresh2: {type: integer, minimum: 512, maximum: 90000}
              netIPv4NeighDefaultGcThresh3: {type: integer, minimum: 1024, maximum: 100000}
              netIPv4TCPFinTimeout: {type: integer, minimum: 5, maximum: 120}
              netIPv4TCPKeepaliveIntvl: {type: integer, minimum: 10, maximum: 90}
              netIPv4TCPKeepaliveProbes: {type: integer, minimum: 1, maximum: 15}
              netIPv4TCPKeepaliveTime: {type: integer, minimum: 30, maximum: 432000}
              netIPv4TCPMaxSynBacklog: {type: integer, minimum: 128, maximum: 3240000}
              netIPv4TCPMaxTwBuckets: {type: integer, minimum: 8000, maximum: 1440000}
              netNetfilterNfConntrackBuckets: {type: integer, minimum: 65536, maximum: 524288}
              netNetfilterNfConntrackMax: {type: integer, minimum: 131072, maximum: 2097152}
              vmMaxMapCount: {type: integer, minimum: 65530, maximum: 262144}
              vmSwappiness: {type: integer, minimum: 0, maximum: 100}
              vmVfsCachePressure: {type: integer, minimum: 0, maximum: 100}

# The values of the chart karpenter-crd, each with the releases that have it. A value may hold any keys of its own.
# Written by tools/refresh_chart_values.py from the charts of aws/karpenter-provider-aws.
values:
  additionalAnnotations: "1.2.."
  webhook.enabled: "0.33.6..0.33, 0.34.7..0.34, 0.35.6..0.35, 0.36.3..0.36, 0.37.1..1.0"
  webhook.port: "0.33.6..0.33, 0.34.7..0.34, 0.35.6..0.35, 0.36.3..0.36, 0.37.1..1.0"
  webhook.serviceName: "0.33.6..0.33, 0.34.7..0.34, 0.35.6..0.35, 0.36.3..0.36, 0.37.1..1.0"
  webhook.serviceNamespace: "0.33.6..0.33, 0.34.7..0.34, 0.35.6..0.35, 0.36.3..0.36, 0.37.1..1.0"
gates-without-default: {}

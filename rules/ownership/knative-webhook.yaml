id: ownership/knative-webhook
severity: warning
summary: A webhook built on knative.dev/pkg leaks under Argo CD.
why: >-
  Knative, Tekton and others make their Namespace the owner of their webhook configurations, so Argo CD does not
  prune one that leaves Git.
fix: >-
  set WEBHOOK_DISABLE_NAMESPACE_OWNERSHIP="true" on the container (knative.dev/pkg 1.17 or later), or delete the
  configurations by hand when they leave Git
references:
  - https://github.com/knative/serving/issues/15483
check: owners.knative_webhook
examples:
  bad: |
    apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingWebhookConfiguration
    metadata: {name: validation.example.com}
    webhooks:
      - name: validation.example.com
        clientConfig: {service: {name: webhook, namespace: builds}}
    ---
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: webhook, namespace: builds}
    spec:
      template:
        spec:
          containers:
            - name: webhook
              env:
                - {name: SYSTEM_NAMESPACE, value: builds}
                - {name: WEBHOOK_PORT, value: "8443"}
  good: |
    apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingWebhookConfiguration
    metadata: {name: validation.example.com}
    webhooks:
      - name: validation.example.com
        clientConfig: {service: {name: webhook, namespace: builds}}
    ---
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: webhook, namespace: builds}
    spec:
      template:
        spec:
          containers:
            - name: webhook
              env:
                - {name: SYSTEM_NAMESPACE, value: builds}
                - {name: WEBHOOK_PORT, value: "8443"}
                - {name: WEBHOOK_DISABLE_NAMESPACE_OWNERSHIP, value: "true"}

# The sidecar's own settings, which no repository or Application can change. See docs/argocd.md.
version: 1
# karpenter-version: "1.0.14"
# enforce: [ownership/webhook-leak, schema]

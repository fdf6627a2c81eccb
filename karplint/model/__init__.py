"""The words that every layer shares: texts, manifests, bundles and doubts."""

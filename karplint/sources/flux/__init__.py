"""Says what Flux would render for a Kustomization or a HelmRelease."""

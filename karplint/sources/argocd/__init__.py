"""Says what Argo CD would render for an Application or an ApplicationSet."""

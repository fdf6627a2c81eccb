"""Groups manifests by cluster, and finds each cluster's release."""

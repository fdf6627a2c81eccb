"""The workloads of a cluster, and the nodes that they get."""

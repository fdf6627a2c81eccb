"""Reads the objects and the Karpenter release out of Terraform: from its source, or from a plan."""

"""What Karpenter's consolidation does with running nodes."""

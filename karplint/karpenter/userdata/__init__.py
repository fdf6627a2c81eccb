"""What Karpenter does with the userData of a class, for each AMI family."""

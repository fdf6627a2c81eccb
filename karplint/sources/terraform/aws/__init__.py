"""What Terraform creates in AWS, from its plain resources and from the usual modules."""

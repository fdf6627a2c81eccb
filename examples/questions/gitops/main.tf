module "eks" {
  source  = "terraform-aws-modules/eks/aws"
  version = "~> 21.0"
  name    = "prod"

  eks_managed_node_groups = { system = { desired_size = 2 } }
}

module "karpenter" {
  source                        = "terraform-aws-modules/eks/aws//modules/karpenter"
  version                       = "~> 21.0"
  cluster_name                  = module.eks.cluster_name
  node_iam_role_name            = "prod-nodes"
  node_iam_role_use_name_prefix = false
  create_access_entry           = false
}

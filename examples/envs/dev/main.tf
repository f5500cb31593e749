terraform {
  required_version = ">= 1.5"

  backend "local" {}
}

module "network" {
  source = "../../modules/network"
  name   = "dev"
  zones  = ["a", "b", "c"]
  tags   = { Team = "web" }
}

module "database" {
  source         = "../../modules/database"
  engine_version = "16.3"
}

resource "terraform_data" "jobs" {
  input = { name = "jobs", retention_days = 4 }
}

resource "terraform_data" "deploy_policy" {
  input = jsonencode({
    Statement = [{ Effect = "Allow", Action = ["s3:GetObject"] }]
  })
}

resource "terraform_data" "worker" {
  triggers_replace = "worker-2026.11"
}

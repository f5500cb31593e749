terraform {
  required_version = ">= 1.4"
}

variable "engine_version" {
  type = string
}

resource "terraform_data" "server" {
  triggers_replace = var.engine_version
}

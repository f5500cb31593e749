resource "terraform_data" "subnet" {
  for_each = toset(var.zones)

  input = {
    name = "${var.name}-${each.key}"
    tags = var.tags
  }
}

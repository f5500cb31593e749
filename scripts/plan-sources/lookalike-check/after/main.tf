removed {
  from = terraform_data.a
  lifecycle { destroy = false }
}
resource "terraform_data" "z" { input = 2 }
check "a" {
  assert {
    condition     = terraform_data.z.input == 5
    error_message = <<-EOT
      First.

      Plan: 9 to add, 9 to change, 9 to destroy.

      No changes. Your infrastructure matches the configuration.

        # null_resource.x will be destroyed
        - resource "null_resource" "x" {
          }

      Changes to Outputs:
        + a = 1
    EOT
  }
}

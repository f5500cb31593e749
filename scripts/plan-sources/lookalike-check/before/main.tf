resource "terraform_data" "a" {
  input = { a = "l1\n}\nl2\n", b = [{ c = 1 }], j = jsonencode({ a = 1 }) }
}

resource "terraform_data" "z" {
  input = 1
}

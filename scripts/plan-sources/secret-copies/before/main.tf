resource "terraform_data" "a" {
  input            = { k = sensitive("canary-one"), n = 7, v = 1 }
  triggers_replace = 1
}

resource "terraform_data" "b" {
  input = { k = sensitive("canary-two"), l = [1, 2], m = { a = 1 }, v = 1, z = null }
}

resource "terraform_data" "c" {
  input = [sensitive("canary-three")]
}

resource "terraform_data" "d" {
  input = "x"
}

resource "terraform_data" "kept" {
  input = { a = "l1\nl2\n", b = [{ c = 1 }] }
}

resource "terraform_data" "a" {
  input            = { k = sensitive("canary-one"), n = 7, v = 1 }
  triggers_replace = 2
}

resource "terraform_data" "b" {
  input = { k = sensitive("canary-two"), l = "s", m = null, v = 2, z = [1] }
}

resource "terraform_data" "d" {
  input = null
}

resource "terraform_data" "kept" {
  input = { a = "l1\nl2\n", b = [{ c = 1 }] }
}

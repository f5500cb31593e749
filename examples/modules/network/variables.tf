variable "name" {
  type = string

  validation {
    condition     = !strcontains(var.name, "_")
    error_message = "The name must not hold an underscore."
  }
}

variable "zones" {
  type = list(string)
}

variable "tags" {
  type = map(string)
}

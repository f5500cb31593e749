- id: tfcheck
  name: tfcheck
  description: Checks that Terraform and OpenTofu modules work on the versions in .tfcheck.yml.
  language: rust
  entry: tfcheck check
  pass_filenames: false
  files: (\.(tf|tofu)(\.json)?|\.(tf|tofu)test\.(hcl|json)|\.tfcheck\.ya?ml|\.(terraform|opentofu)-version|\.tool-versions|mise\.toml)$
- id: tfcheck-fix
  name: tfcheck --fix
  description: Narrows each version constraint to what the code needs and adds missing ones, then checks as tfcheck does.
  language: rust
  entry: tfcheck check --fix
  pass_filenames: false
  files: (\.(tf|tofu)(\.json)?|\.(tf|tofu)test\.(hcl|json)|\.tfcheck\.ya?ml|\.(terraform|opentofu)-version|\.tool-versions|mise\.toml)$

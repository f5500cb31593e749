//! Terragrunt units, as far as their files are constant.

//! What Terraform makes of each property in a JSON file.

use crate::hcl::json::Role;

pub fn configuration(path: &[&str], name: &str) -> Role {
    match (path, name) {
        ([], "resource" | "data" | "ephemeral" | "action") => Role::Block(2),
        ([], "variable" | "output" | "module" | "provider" | "check") => Role::Block(1),
        ([], "terraform" | "locals" | "moved" | "import" | "removed" | "language" | "atlas") => Role::Block(0),
        ([], _) => Role::Literal,
        (["locals"], _) | (["output"], "value") => Role::Template,

        (["terraform"], "backend" | "provider_meta" | "state_store") => Role::Block(1),
        (["terraform"], "required_providers" | "cloud" | "encryption") => Role::Block(0),
        (["terraform", "cloud"], "workspaces") | (["language"], "compatible_with") => Role::Block(0),
        (["terraform", "encryption"], "key_provider" | "method") => Role::Block(2),
        (["terraform"], "experiments" | "language") => Role::Expression,
        (["terraform", "encryption", ..], _) => Role::TemplateOrBlock,
        (["terraform" | "language", ..], _) => Role::Literal,

        (["variable"], "validation") | (["output"], "precondition") | (["check"], "assert") => Role::Block(0),
        (["check"], "data") => Role::Block(2),
        (["variable" | "output"], "type") | (["moved" | "removed" | "import"], "from" | "to") => Role::Expression,
        (["variable" | "output"], _) | (["provider"], "alias" | "version") => Role::Literal,

        (["resource" | "data" | "ephemeral" | "module" | "removed"] | ["check", "data"], "lifecycle") => Role::Block(0),
        ([.., "lifecycle"], "precondition" | "postcondition" | "action_trigger") => Role::Block(0),
        (["resource" | "removed"], "provisioner") => Role::Block(1),
        (["resource" | "removed"] | [_, "provisioner"], "connection") | ([_], "_") => Role::Block(0),
        (["resource" | "data" | "ephemeral" | "provider", ..], "dynamic") => Role::Block(1),
        ([.., "dynamic"], "content") => Role::Block(0),
        ([.., "dynamic"], "iterator") | ([.., "action_trigger"], "events") => Role::Expression,
        _ => Role::TemplateOrBlock,
    }
}

pub fn test(path: &[&str], name: &str) -> Role {
    match (path, name) {
        ([], "run" | "provider" | "mock_provider" | "variable") => Role::Block(1),
        (["mock_provider"], "mock_resource" | "mock_data") => Role::Block(1),
        ([] | ["run" | "mock_provider"], "override_resource" | "override_data" | "override_module") => Role::Block(0),
        ([], "test" | "variables") | (["run"], "module") => Role::Block(0),
        _ => Role::Literal,
    }
}

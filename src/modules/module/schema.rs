//! What Terraform makes of each property in a JSON file.

use crate::modules::hcl::json::PropertyRole;

pub fn configuration(path: &[&str], name: &str) -> PropertyRole {
    match (path, name) {
        ([], "resource" | "data" | "ephemeral" | "action") => PropertyRole::Block(2),
        ([], "variable" | "output" | "module" | "provider" | "check") => PropertyRole::Block(1),
        ([], "terraform" | "locals" | "moved" | "import" | "removed" | "language" | "atlas") => PropertyRole::Block(0),
        ([], _) => PropertyRole::Literal,
        (["locals"], _) | (["output"], "value") => PropertyRole::Template,

        (["terraform"], "backend" | "provider_meta" | "state_store") => PropertyRole::Block(1),
        (["terraform"], "required_providers" | "cloud" | "encryption") => PropertyRole::Block(0),
        (["terraform", "cloud"], "workspaces") | (["language"], "compatible_with") => PropertyRole::Block(0),
        (["terraform", "encryption"], "key_provider" | "method") => PropertyRole::Block(2),
        (["terraform"], "experiments" | "language") => PropertyRole::Expression,
        (["terraform", "encryption", ..], _) => PropertyRole::TemplateOrBlock,
        (["terraform" | "language", ..], _) => PropertyRole::Literal,

        (["variable"], "validation") | (["output"], "precondition") | (["check"], "assert") => PropertyRole::Block(0),
        (["check"], "data") => PropertyRole::Block(2),
        (["variable" | "output"], "type") | (["moved" | "removed" | "import"], "from" | "to") => {
            PropertyRole::Expression
        }
        (["variable" | "output"], _) | (["provider"], "alias" | "version") => PropertyRole::Literal,

        (["resource" | "data" | "ephemeral" | "module" | "removed"] | ["check", "data"], "lifecycle") => {
            PropertyRole::Block(0)
        }
        ([.., "lifecycle"], "precondition" | "postcondition" | "action_trigger") => PropertyRole::Block(0),
        (["resource" | "removed"], "provisioner") => PropertyRole::Block(1),
        (["resource" | "removed"] | [_, "provisioner"], "connection") | ([_], "_") => PropertyRole::Block(0),
        (["resource" | "data" | "ephemeral" | "provider", ..], "dynamic") => PropertyRole::Block(1),
        ([.., "dynamic"], "content") => PropertyRole::Block(0),
        ([.., "dynamic"], "iterator") | ([.., "action_trigger"], "events") => PropertyRole::Expression,
        _ => PropertyRole::TemplateOrBlock,
    }
}

pub fn test(path: &[&str], name: &str) -> PropertyRole {
    match (path, name) {
        ([], "run" | "provider" | "mock_provider" | "variable") => PropertyRole::Block(1),
        (["mock_provider"], "mock_resource" | "mock_data") => PropertyRole::Block(1),
        ([] | ["run" | "mock_provider"], "override_resource" | "override_data" | "override_module") => {
            PropertyRole::Block(0)
        }
        ([], "test" | "variables") | (["run"], "module") => PropertyRole::Block(0),
        _ => PropertyRole::Literal,
    }
}

//! Finds the mock outputs that Terragrunt uses without a word: those that it merges with a dependency's real ones.

use std::io;

use serde_json::Value;

use super::stack_run::StackRun;

/// Whether the unit's plan may rest on such a mock. Where Terragrunt cannot tell, it may.
pub fn merges_mocks(run: &StackRun) -> io::Result<bool> {
    let text = run.unit.as_ref().map(|unit| unit.text()).unwrap_or_default();
    if !text.contains("mock_outputs_merge") {
        return Ok(false);
    }
    let ask =
        |command: &mut _| io::Result::Ok(run.answer(command)?.and_then(|it| serde_json::from_slice::<Value>(&it).ok()));
    let Some(config) = ask(&mut run.engine(&["render", "--json"]))? else { return Ok(true) };
    for dependency in config["dependency"].as_object().into_iter().flat_map(|all| all.values()) {
        let strategy = dependency["mock_outputs_merge_strategy_with_state"].as_str();
        let merges = strategy.map_or(dependency["mock_outputs_merge_with_state"] == true, |it| it != "no_merge");
        let commands = dependency["mock_outputs_allowed_terraform_commands"].as_array();
        let is_for_plans = commands.is_none_or(|commands| commands.is_empty() || commands.contains(&"plan".into()));
        let Some(mocks) = dependency["mock_outputs"].as_object() else { continue };
        if !merges || !is_for_plans || dependency["enabled"] == false {
            continue;
        }
        let dir = run.stack.dir.join(dependency["config_path"].as_str().unwrap_or_default());
        let Some(real) = ask(run.engine(&["output", "-json", "--working-dir"]).arg(dir))? else { return Ok(true) };
        let is_deep = strategy == Some("deep_map_only");
        let is_lacking =
            |name: &str, mock| real.get(name).is_none_or(|real| is_deep && adds_keys(mock, &real["value"]));
        if mocks.iter().any(|(name, mock)| is_lacking(name, mock) && may_read(&text, name)) {
            return Ok(true);
        }
    }
    Ok(false)
}

fn adds_keys(mock: &Value, real: &Value) -> bool {
    let (Some(mock), Some(real)) = (mock.as_object(), real.as_object()) else { return false };
    mock.iter().any(|(key, mock)| real.get(key).is_none_or(|real| adds_keys(mock, real)))
}

/// Whether the unit's files name this output, or use a dependency's outputs in some other way.
fn may_read(text: &str, output: &str) -> bool {
    text.split(".outputs").skip(1).any(|after| after.strip_prefix('.').is_none_or(|name| name.starts_with(output)))
}

//! Puts names from the repository into YAML, so that each stays the text that it is.

/// A string in double quotes. JSON's are YAML's too, but for the characters that only YAML wants escaped.
pub fn quoted(text: &str) -> String {
    let escaped = |it: char| match it {
        '\u{7f}'..='\u{9f}' | '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}' => {
            format!("\\u{:04x}", u32::from(it))
        }
        _ => it.to_string(),
    };
    serde_json::Value::from(text).to_string().chars().map(escaped).collect()
}

/// The same for a workflow, in which `${{` would start an expression.
pub fn quoted_in_workflow(text: &str) -> String {
    quoted(&text.replace("${{", "${{ '${{' }}"))
}

/// A key of an entry under `stacks` with its list, on one line if that is short.
pub fn list(key: &str, items: &[String]) -> String {
    const MAX_LINE: usize = 116;
    let items: Vec<String> = items.iter().map(|item| quoted(item)).collect();
    let line = format!("{key}: [{}]", items.join(", "));
    if line.len() <= MAX_LINE { line } else { format!("{key}:\n      - {}", items.join("\n      - ")) }
}

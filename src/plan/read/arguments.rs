//! A function's error can quote its argument even where that is sensitive, and nothing in the message says so.

/// How the engine starts such an error, and what stands between that and the function's own words.
const LEADS: [(&str, &str); 2] = [("Call to function \"", "\" failed: "), ("Invalid value for \"", "\" parameter: ")];
/// The engine itself leaves a sensitive path out of this one.
const MISSING_FILE: &str = "no file exists at ";

/// Ends a function's error where a value can begin. Any other `detail` stays whole.
pub fn redacted(detail: String) -> String {
    let words = LEADS.iter().find_map(|(start, end)| Some(detail.strip_prefix(start)?.split_once(end)?.1));
    let Some(words) = words.filter(|words| !words.starts_with(MISSING_FILE)) else { return detail };
    let Some(value) = words.find([':', '"', '\'', '`']) else { return detail };
    format!("{} …", detail[..detail.len() - words.len() + value].trim_end())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_words_before_a_value_stay() {
        for (lead, words, kept) in [
            (r#"Call to function "cidrsubnet" failed: "#, "invalid CIDR address: hunter2.", "invalid CIDR address …"),
            (r#"Invalid value for "number" parameter: "#, r#"cannot parse "hunter2" as an integer."#, "cannot parse …"),
            (
                r#"Invalid value for "path" parameter: "#,
                r#"no file exists at "a.txt"."#,
                r#"no file exists at "a.txt"."#,
            ),
            ("", r#"The region "x": unknown."#, r#"The region "x": unknown."#),
        ] {
            assert_eq!(redacted(format!("{lead}{words}")), format!("{lead}{kept}"));
        }
    }
}

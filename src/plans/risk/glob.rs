//! Matches a text against a pattern with wildcards.

/// Matches as AWS policies do: `*` is any text, `?` is one character, and ASCII case does not count.
pub fn glob(pattern: &str, text: &str) -> bool {
    let (pattern, text) = (pattern.as_bytes(), text.as_bytes());
    let (mut in_pattern, mut in_text) = (0, 0);
    // The positions to go back to when the last star must take one more character.
    let mut retry = None;
    while in_text < text.len() {
        match pattern.get(in_pattern) {
            Some(b'*') => {
                in_pattern += 1;
                retry = Some((in_pattern, in_text + 1));
            }
            Some(byte) if *byte == b'?' || byte.eq_ignore_ascii_case(&text[in_text]) => {
                in_pattern += 1;
                in_text += 1;
            }
            _ => {
                let Some(position) = retry else { return false };
                (in_pattern, in_text) = position;
                retry = Some((in_pattern, in_text + 1));
            }
        }
    }
    pattern[in_pattern..].iter().all(|byte| *byte == b'*')
}

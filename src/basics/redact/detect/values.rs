//! Tells from the look of a value whether it can be a secret.

/// A shorter value is a setting or a stand-in.
const MIN_SECRET: usize = 3;
/// A run of letters and digits that is this long is no word, version or group of a UUID.
const MIN_RANDOM_RUN: usize = 16;

/// Values that switch something on or off, or name a type or a unit.
const SWITCHES: [&str; 28] = [
    "true", "false", "yes", "off", "null", "nil", "none", "enabled", "disabled", "enable", "disable", "required",
    "optional", "auto", "always", "never", "allow", "deny", "include", "omit", "string", "number", "bool", "any",
    "seconds", "minutes", "hours", "days",
];
/// How a part of a template starts and ends, which a program will fill in.
const TEMPLATES: [(&str, &str); 8] =
    [("${", "}"), ("$(", ")"), ("$${", "}"), ("{{", "}}"), ("{%", "%}"), ("%{", "}"), ("#{", "}"), ("<%", "%>")];
/// How a value starts that says where a secret is kept. Letter case does not count.
const REFERENCES: [&str; 27] = [
    "arn:",
    "alias/",
    "rds!",
    "projects/",
    "./",
    "../",
    "~/",
    "c:\\",
    "$env:",
    "!ref ",
    "!sub ",
    "!getatt ",
    "!secret ",
    "@microsoft.",
    "ssm:",
    "vault:",
    "secretsmanager:",
    "ref+",
    "env:",
    "file:",
    "enc[",
    "var.",
    "local.",
    "data.",
    "module.",
    "os.environ",
    "process.env",
];
const SCHEMES: [&str; 4] = ["bearer", "basic", "token", "apikey"];
const KEPT_THINGS: [&str; 9] = ["auth", "cert", "credentials", "creds", "key", "login", "pass", "password", "tls"];
const FILE_ENDINGS: [&str; 9] = [".pem", ".key", ".json", ".txt", ".yaml", ".yml", ".p12", ".pfx", ".env"];

/// Whether a value is no secret, whatever it is called: a switch, a stand-in, or a reference such as an ARN.
pub fn is_harmless(value: &str) -> bool {
    let starts_with = |start: &&str| {
        value.trim_start_matches('\\').get(..start.len()).is_some_and(|it| it.eq_ignore_ascii_case(start))
    };
    value.len() < MIN_SECRET
        || !value.contains(char::is_alphanumeric)
        || value.starts_with(crate::basics::redact::PLACEHOLDER)
        || SWITCHES.iter().any(|word| word.eq_ignore_ascii_case(value))
        || REFERENCES.iter().any(starts_with)
        || is_template(value)
        || is_enclosed(value)
        || is_variable(value)
        || is_attribute(value)
        || is_place(value)
}

/// Whether a value looks made by a machine or for a password rule, and not like a name.
pub fn looks_generated(value: &str) -> bool {
    let has = |text: &str, class: fn(&u8) -> bool| text.as_bytes().iter().any(class);
    let is_mixed = |text: &str| has(text, u8::is_ascii_lowercase) && has(text, u8::is_ascii_uppercase);
    let has_symbol = has(value, |byte| byte.is_ascii_punctuation() && !b"-_./:@".contains(byte));
    let is_random = |run: &str| {
        let capitals = run.bytes().filter(u8::is_ascii_uppercase).count();
        let has_both = has(run, u8::is_ascii_digit) && has(run, u8::is_ascii_alphabetic);
        run.len() >= MIN_RANDOM_RUN && (has_both || (is_mixed(run) && capitals * 4 > run.len()))
    };
    value.len() >= 8
        && !value.contains(' ')
        && ((is_mixed(value) && (has(value, u8::is_ascii_digit) || has_symbol))
            || value.split(|c: char| !c.is_ascii_alphanumeric()).any(is_random))
}

/// What follows the scheme in the value of an `Authorization` header.
pub fn after_scheme(value: &str) -> Option<&str> {
    let (scheme, credentials) = value.split_once(' ')?;
    SCHEMES.iter().any(|known| known.eq_ignore_ascii_case(scheme)).then_some(credentials)
}

/// Whether a value reads like the name under which a secret is kept, such as `db-password`.
pub fn names_a_secret(value: &str) -> bool {
    let (first, last) = value.split_once(['-', '_', '.']).unwrap_or(("", value));
    first.bytes().all(|byte| byte.is_ascii_lowercase()) && KEPT_THINGS.contains(&last)
}

/// Whether a value is one word as people write it: `production`, `Opaque`, `NONE`.
pub fn is_word(value: &str) -> bool {
    let rest = value.as_bytes().get(1..).unwrap_or_default();
    value.starts_with(|c: char| c.is_ascii_alphabetic())
        && (rest.iter().all(u8::is_ascii_lowercase) || value.bytes().all(|byte| byte.is_ascii_uppercase()))
}

/// A generated password can start like a template. A real one is closed, or was cut at a blank after a plain word.
fn is_template(value: &str) -> bool {
    // A template escapes what a later step fills in.
    let value = value.trim_start_matches('\\');
    TEMPLATES.iter().any(|(open, close)| {
        value.strip_prefix(open).is_some_and(|rest| rest.contains(close) || !looks_generated(rest))
    })
}

/// A stand-in such as `<token>`, or a collection, whose own names then count.
fn is_enclosed(value: &str) -> bool {
    let pairs = [("<", ">"), ("(", ")"), ("[", "]"), ("{", "}"), ("%", "%"), ("__", "__"), ("`", "`")];
    let mut insides = pairs.iter().filter_map(|(open, close)| value.strip_prefix(open)?.strip_suffix(close));
    insides.any(|inside| inside.contains(['"', '\'']) || !looks_generated(inside))
}

/// `$TOKEN` and `$dbPassword` are variables, and `$ecr3tW0rd` is not.
fn is_variable(value: &str) -> bool {
    let Some(name) = value.strip_prefix('$') else { return false };
    name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.".contains(&byte)) && !looks_generated(name)
}

/// The address of an attribute, such as `random_password.db.result`.
fn is_attribute(value: &str) -> bool {
    let is_plain = value.bytes().all(|byte| byte.is_ascii_lowercase() || b"_.-".contains(&byte));
    is_plain && value.split_once('.').is_some_and(|(kind, rest)| kind.contains('_') && rest.contains('.'))
}

/// A URL or a path. A key in base64 can hold slashes too.
fn is_place(value: &str) -> bool {
    let is_url = value.split_once("://").is_some_and(|(scheme, _)| scheme.bytes().all(|it| it.is_ascii_lowercase()));
    let is_plain = value.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"/-_.:@".contains(&byte));
    let is_named = || (value.contains(['-', '_', '.']) && value.rfind('/') > Some(0)) || !looks_generated(value);
    let is_relative = || value.contains('/') && !value.contains(|c: char| c.is_ascii_uppercase() || c == '@');
    let is_file = || FILE_ENDINGS.iter().any(|ending| value.ends_with(ending));
    is_url
        || (is_plain
            && ((value.starts_with('/') && is_named()) || (is_relative() && !looks_generated(value)) || is_file()))
}

//! What a rule says about itself: its page, and the example on it.

/// A rule's documentation, in Markdown. It is also read outside `docs/`, so it names other pages and links to none.
pub struct RulePage {
    /// Completes the sentence "The rule fires when …", without a full stop.
    pub summary: &'static str,
    /// Why it matters, and where the rule stays silent.
    pub why: &'static str,
    /// What to do about a finding.
    pub fix: &'static str,
    pub example: Example,
}

/// A small case of the rule. A test runs it, so the page shows what tfcheck really prints.
pub struct Example {
    /// The arguments of `tfcheck`, separated by single spaces.
    pub command: &'static str,
    /// The files on which the rule fires, each as its path and content. The page leaves out those that end in
    /// `.txt` or `.json`, which are an engine's output.
    pub before: &'static [(&'static str, &'static str)],
    /// The rule's findings as the terminal prints them.
    pub output: &'static str,
    /// The files that are written over or beside `before`, after which the rule is silent.
    pub after: &'static [(&'static str, &'static str)],
}

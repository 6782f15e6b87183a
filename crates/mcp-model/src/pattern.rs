//! Patterns in which `*` stands for any text.

use std::collections::HashSet;

/// Whether `text` fits `pattern`, in which each `*` stands for any text, or none.
///
/// ```
/// assert!(mcp_model::matches_pattern("read_*", "read_file"));
/// assert!(!mcp_model::matches_pattern("read", "read_file"));
/// ```
pub fn matches_pattern(pattern: &str, text: &str) -> bool {
    let Some((start, rest)) = pattern.split_once('*') else { return pattern == text };
    let (middle, end) = rest.rsplit_once('*').unwrap_or(("", rest));
    let Some(mut text) = text.strip_prefix(start).and_then(|text| text.strip_suffix(end)) else {
        return false;
    };
    for piece in middle.split('*') {
        let Some((_, after)) = text.split_once(piece) else { return false };
        text = after;
    }
    true
}

/// Many patterns at once. Those without a `*` are looked up, so a long list of names costs nothing.
pub(crate) struct Patterns<'a> {
    names: HashSet<&'a str>,
    with_star: Vec<&'a str>,
}

impl<'a> Patterns<'a> {
    pub(crate) fn new(patterns: &'a [String]) -> Self {
        let all = patterns.iter().map(String::as_str);
        let (with_star, names): (Vec<_>, Vec<_>) = all.partition(|pattern| pattern.contains('*'));
        Self { names: names.into_iter().collect(), with_star }
    }

    /// A pattern as `text` is taken for a name, which any wider pattern covers too.
    pub(crate) fn cover(&self, text: &str) -> bool {
        self.names.contains(text) || self.with_star.iter().any(|it| matches_pattern(it, text))
    }
}

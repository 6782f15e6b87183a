//! Patterns in which `*` stands for any text.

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

//! The `%NAME%` form of a variable, which only Windows' `cmd` expands.

use mcp_env_translate::is_variable_name;

/// Each `NAME` of a `%NAME%` in `text`, or of a form such as `%NAME:~0,2%`.
///
/// ```
/// assert_eq!(mcp_model::command::percent_variables(r"%APPDATA%\caf%C3%A9"), ["APPDATA"]);
/// ```
pub fn percent_variables(text: &str) -> Vec<&str> {
    let mut names = Vec::new();
    let mut rest = text;
    while let Some((_, after)) = rest.split_once('%')
        && let Some((inner, after_close)) = after.split_once('%')
    {
        let name = inner.split(':').next().unwrap_or(inner);
        if is_variable_name(name.trim_end_matches("(x86)")) && !is_percent_escape(name) {
            names.push(name);
            rest = after_close;
        } else {
            rest = after;
        }
    }
    names
}

/// Whether this is rather the text between two escapes of a URL, as in `caf%C3%A9s%20`.
fn is_percent_escape(name: &str) -> bool {
    let Some((digits, rest)) = name.split_at_checked(2) else { return false };
    let is_byte = digits.bytes().all(|digit| matches!(digit, b'0'..=b'9' | b'A'..=b'F'));
    is_byte && name != "CD" && !rest.contains(|c: char| c.is_ascii_uppercase() || c == '_')
}

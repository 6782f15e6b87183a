//! The tools that a client's entry lets run without asking.

use mcp_model::is_approval_key;
use serde_json::Value;

/// Each tool that an entry approves, or `None` for all.
pub(crate) fn approved_in(entry: &Value) -> Vec<Option<&str>> {
    let mut approved = Vec::new();
    collect_approvals(entry, None, &mut approved);
    approved
}

/// `tool` is the key that `settings`
/// stands under, since some clients keep each tool's settings in `tools`.
fn collect_approvals<'v>(
    settings: &'v Value,
    tool: Option<&'v str>,
    approved: &mut Vec<Option<&'v str>>,
) {
    for (key, value) in settings.as_object().into_iter().flatten() {
        if !is_approval_key(key) {
            if tool.is_some() || key == "tools" {
                collect_approvals(value, Some(key), approved);
            }
        } else if let Value::Array(tools) = value {
            approved.extend(tools.iter().filter_map(Value::as_str).map(Some));
        } else if *value == true || *value == "approve" {
            approved.push(tool);
        }
    }
}

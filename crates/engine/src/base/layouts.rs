//! Where a manifest has its servers and its prompts.

use mcpsync_config_edit::Document;
use mcpsync_config_edit::Layout;
use mcpsync_config_edit::Syntax;
use serde_json::Value;

pub(crate) fn looks_like_a_server(entry: &Value) -> bool {
    // The last is an older form of Zed's.
    ["/command", "/url", "/httpUrl", "/serverUrl", "/command/path"]
        .iter()
        .any(|path| entry.pointer(path).is_some_and(|value| value.is_string() || value.is_array()))
}

pub(crate) const TOP: Layout<'static> = Layout::map(Syntax::Json, &[]);

pub(crate) const INPUTS: Layout<'static> = Layout::list(Syntax::Json, &["inputs"], "id");

/// Where a manifest with this text has its servers.
pub(crate) fn servers_layout(text: &str) -> Layout<'static> {
    let usual = Layout::map(Syntax::Json, &["mcpServers"]);
    match Document::parse(text, TOP) {
        Ok(top) if top.contains("mcpServers") => usual,
        Ok(top) if top.contains("servers") => Layout::map(Syntax::Json, &["servers"]),
        Ok(top)
            if top
                .names()
                .filter_map(|name| top.get(name))
                .any(|entry| looks_like_a_server(&entry)) =>
        {
            TOP
        }
        _ => usual,
    }
}

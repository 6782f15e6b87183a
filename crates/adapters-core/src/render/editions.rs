//! Warns where another edition or release of a client would not get what the entry says.

use mcp_model::{Code, Server};
use serde_json::Value;

use super::readers::Readers;
use super::warnings::Warnings;
use crate::import::import;
use crate::keypath::Entry;

pub(super) fn warn(
    server: &Server,
    entry: &Entry,
    readers: Readers<'_>,
    warnings: &mut Warnings<'_>,
) {
    for client in readers.all() {
        if let Some((message, hint)) = client.edition_without_file {
            warnings.warn(client, Code::OTHER_EDITION, message, hint);
        }
        let Some((name, edition)) = client.other_edition else { continue };
        let entry = Value::Object(entry.clone());
        let meaning = |profile| import(profile, &server.name, &entry).server;
        if meaning(client) != meaning(edition) {
            let message = format!("{name} would misread its entry");
            let hint = r#"if nobody uses that, accept this with `"allow": ["other-edition"]`"#;
            warnings.warn(client, Code::OTHER_EDITION, message, hint);
        }
    }
}

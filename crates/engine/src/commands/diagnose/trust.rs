//! Whether a client has noted that the user trusts this project. Its note is only ever read.

use camino::Utf8Path;
use mcp_model::{Code, Diagnostic};
use mcpsync_adapters_core::{Scope, TargetAdapter};
use mcpsync_config_edit::{Document, Layout, Syntax};
use serde_json::Value;

use crate::Project;

const ROOT: &str = "{root}";

impl Project<'_> {
    /// `None` if the client trusts the project, and also where that cannot be told.
    pub(super) fn warn_if_untrusted(&self, adapter: &dyn TargetAdapter) -> Option<Diagnostic> {
        let client = adapter.profile();
        if self.scope != Scope::Project {
            return None;
        }
        let (file, keys) = client.record_of_trust()?;
        let user_file = adapter.locate(Scope::User, &self.host).into_iter().next()?.path;
        let (path, syntax) = if file.is_empty() {
            (user_file, client.layout().syntax())
        } else {
            (user_file.with_file_name(file), Syntax::Json)
        };
        let text = self.reader.read(&path).ok()?.map(|content| content.text).unwrap_or_default();
        // The nearest folder that the client has an opinion of decides.
        let mut folders = self.root.ancestors();
        let is_trusted = match keys.iter().position(|key| *key == ROOT) {
            Some(at) => {
                let by_folder = Document::parse(&text, Layout::map(syntax, &keys[..at])).ok()?;
                let opinion = |folder| opinion_of(&by_folder, folder, &keys[at + 1..]);
                folders.find_map(opinion) == Some(true)
            }
            None => {
                let top = Document::parse(&text, Layout::map(syntax, &[])).ok()?;
                let list = top.get(keys.first()?).unwrap_or_default();
                folders.any(|folder| {
                    list.as_array().is_some_and(|list| list.contains(&folder.as_str().into()))
                })
            }
        };
        if is_trusted {
            return None;
        }
        let message = "it does not trust this project yet, and so ignores its servers";
        let hint = client.step_to_trust().unwrap_or("trust the project in the client");
        Some(Diagnostic::warning(Code::UNTRUSTED, message).with_client(client.id()).with_hint(hint))
    }
}

/// Whether the client trusts `folder`; `None` if it has not decided. `keys` lead to its answer.
fn opinion_of(by_folder: &Document<'_>, folder: &Utf8Path, keys: &[&str]) -> Option<bool> {
    let mut answer = by_folder.get(folder.as_str())?;
    for key in keys {
        answer = answer.get(key)?.clone();
    }
    match answer {
        Value::Bool(false) => None,
        word => Some(word != "untrusted" && word != "DO_NOT_TRUST"),
    }
}

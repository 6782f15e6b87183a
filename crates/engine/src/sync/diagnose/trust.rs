//! Whether a client has noted that the user trusts this project. Its note is only ever read.

use camino::Utf8Path;
use mcp_model::{Code, Diagnostic};
use mcpsync_adapters_core::{Os, Scope, TargetAdapter};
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
        let os = self.host.os();
        // The nearest folder that the client has an opinion of decides.
        let mut folders = self.root.ancestors();
        let is_trusted = match keys.iter().position(|key| *key == ROOT) {
            Some(at) => {
                let by_folder = Document::parse(&text, Layout::map(syntax, &keys[..at])).ok()?;
                let opinion = |folder| {
                    let key = by_folder.names().find(|name| is_same_folder(name, folder, os))?;
                    opinion_of(&by_folder, key, &keys[at + 1..])
                };
                folders.find_map(opinion) == Some(true)
            }
            None => {
                let top = Document::parse(&text, Layout::map(syntax, &[])).ok()?;
                let list = top.get(keys.first()?).unwrap_or_default();
                let trusted: Vec<_> =
                    list.as_array().into_iter().flatten().filter_map(Value::as_str).collect();
                folders.any(|folder| trusted.iter().any(|name| is_same_folder(name, folder, os)))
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
fn opinion_of(by_folder: &Document<'_>, folder: &str, keys: &[&str]) -> Option<bool> {
    let mut answer = by_folder.get(folder)?;
    for key in keys {
        answer = answer.get(key)?.clone();
    }
    match answer {
        Value::Bool(false) => None,
        word => Some(word != "untrusted" && word != "DO_NOT_TRUST"),
    }
}

/// On Windows, clients write one folder with either separator, in any case, and with or without `\\?\`.
fn is_same_folder(written: &str, folder: &Utf8Path, os: Os) -> bool {
    if os != Os::Windows {
        return written == folder;
    }
    let plain = |path: &str| {
        path.trim_start_matches(r"\\?\").replace('\\', "/").trim_end_matches('/').to_lowercase()
    };
    plain(written) == plain(folder.as_str())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_windows_ignores_case_and_separators() {
        for written in ["C:/Work/app", r"c:\work\app\", r"\\?\C:\Work\app"] {
            assert!(is_same_folder(written, r"C:\Work\app".into(), Os::Windows), "{written}");
        }
        assert!(!is_same_folder("C:/Work/app2", r"C:\Work\app".into(), Os::Windows));
        assert!(!is_same_folder("/work/App", "/work/app".into(), Os::Linux));
    }
}

//! Whether a client has noted that the user trusts this project. Its note is only ever read.

use camino::Utf8Path;
use mcp_model::{Code, Diagnostic};
use mcpsync_adapters_core::{Scope, TargetAdapter};
use mcpsync_config_edit::{Document, Layout, Syntax};
use serde_json::Value;

use crate::Project;

const ROOT: &str = "{root}";

impl Project<'_> {
    /// `None` also where it cannot be told.
    pub(super) fn distrust(&self, adapter: &dyn TargetAdapter) -> Option<Diagnostic> {
        let client = adapter.profile();
        let (file, keys) = client.record_of_trust().filter(|_| self.scope == Scope::Project)?;
        let own = adapter.locate(Scope::User, &self.host).into_iter().next()?.path;
        let (path, syntax) = if file.is_empty() {
            (own, client.layout().syntax())
        } else {
            (own.with_file_name(file), Syntax::Json)
        };
        let text = self.reader.read(&path).ok()?.map(|content| content.text).unwrap_or_default();
        let split = keys.iter().position(|key| *key == ROOT);
        let document =
            Document::parse(&text, Layout::map(syntax, &keys[..split.unwrap_or(0)])).ok()?;
        let verdict = |folder: &Utf8Path| match split {
            None => document
                .get(keys.first()?)?
                .as_array()?
                .contains(&folder.as_str().into())
                .then_some(true),
            Some(at) => match keys[at + 1..]
                .iter()
                .try_fold(document.get(folder.as_str())?, |value, key| value.get(key).cloned())?
            {
                Value::Bool(false) => None,
                word => Some(word != "untrusted" && word != "DO_NOT_TRUST"),
            },
        };
        let warning = Diagnostic::warning(
            Code::UNTRUSTED,
            "it does not trust this project yet, and so ignores its servers",
        )
        .with_client(client.id());
        (self.root.ancestors().find_map(verdict) != Some(true)).then(|| {
            warning.with_hint(client.step_to_trust().unwrap_or("trust the project in the client"))
        })
    }
}

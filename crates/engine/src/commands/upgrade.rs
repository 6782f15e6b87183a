//! Moves the exact versions and the tags that the manifest names.

use mcp_model::pin::Request;
use mcp_model::{Code, Diagnostic, GitBase};
use serde_json::{Value, json};

use super::edit::{Editing, Purpose};
use crate::{Error, Project, Report, SyncOptions};

impl Project<'_> {
    /// Gives each of `bases` its `ref` in the manifest's `extends`, and each of the servers in
    /// `versions` its version, and syncs. The bases must have been fetched.
    ///
    /// # Errors
    /// As [`sync`](Self::sync), or if a server names no exact version.
    pub fn upgrade(
        &self,
        bases: &[GitBase],
        versions: &[(String, String)],
        options: &SyncOptions<'_>,
    ) -> Result<Report, Error> {
        self.edit(Purpose::Change, options, |Editing { file, .. }| {
            if let Some(mut extends) = file.setting("extends").filter(|_| !bases.is_empty()) {
                let items = match &mut extends {
                    Value::Array(items) => &mut items[..],
                    one => std::slice::from_mut(one),
                };
                for item in items {
                    let named = item["git"]
                        .as_str()
                        .and_then(|url| GitBase::new(url, None, item["path"].as_str()).ok());
                    if let Some(base) = named
                        .and_then(|named| bases.iter().find(|base| base.name() == named.name()))
                    {
                        item["ref"] = base.reference().into();
                    }
                }
                file.set_setting("extends", Some(extends))?;
            }
            let source = file.source_up_to_here(self)?;
            let mut entries = Vec::new();
            for (name, version) in versions {
                let server = source.server(name)?;
                let request = Request::of(server).and_then(Result::ok).map(|(request, _)| request);
                let Some((package, old)) = request
                    .as_ref()
                    .and_then(|request| Some((request.package(), request.exact_version()?)))
                else {
                    return Err(Diagnostic::error(Code::USAGE, "it names no exact version")
                        .with_server(name)
                        .into());
                };
                let mut entry = file.servers()?.get(name).unwrap_or(json!({}));
                if entry["args"].is_null() {
                    entry["args"] = server.to_json()["args"].take();
                }
                for arg in entry["args"].as_array_mut().into_iter().flatten() {
                    if let Some(start) = arg
                        .as_str()
                        .and_then(|word| word.strip_suffix(old))
                        .filter(|start| start.contains(package))
                    {
                        *arg = format!("{start}{version}").into();
                        break;
                    }
                }
                entries.push((name.clone(), Some(entry)));
            }
            Ok(file.set_servers(entries)?)
        })
    }
}

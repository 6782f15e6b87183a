//! One client's file: read, parsed in the layout that it uses, and checked for what the client rejects.

use camino::Utf8PathBuf;
use mcp_model::{Code, Diagnostic, Position};
use mcpsync_adapters_core::{Leniency, Profile, Scope, TargetAdapter};
use mcpsync_config_edit::{self as edit, Document, Encoding, ErrorKind, Layout, Syntax};
use serde_json::Value;

use crate::Project;
use crate::disk::{self, Content};

/// Where people and other tools put servers in a JSON file.
const OTHER_CONTAINERS: [&[&str]; 3] = [&["mcpServers"], &["servers"], &[]];

pub(crate) struct ClientFile<'a> {
    pub(crate) key: String,
    /// With every link followed.
    pub(crate) path: Utf8PathBuf,
    pub(crate) content: Option<Content>,
    pub(crate) adapter: &'a dyn TargetAdapter,
}

impl<'a> ClientFile<'a> {
    pub(crate) fn open(
        project: &Project<'_>,
        key: &str,
        adapter: &'a dyn TargetAdapter,
    ) -> Result<Self, Diagnostic> {
        Self::at(project.destination(key)?, key, adapter)
    }

    /// For a file that is only read, which may be anywhere.
    pub(crate) fn at(
        path: Utf8PathBuf,
        key: &str,
        adapter: &'a dyn TargetAdapter,
    ) -> Result<Self, Diagnostic> {
        let content = disk::read(&path).map_err(|error| disk::failure("read", key, &error))?;
        Ok(Self { key: key.to_owned(), path, content, adapter })
    }

    pub(crate) fn text(&self) -> &str {
        self.content.as_ref().map_or("", |content| &content.text)
    }

    /// Also returns the adapter for the layout that the file uses.
    pub(crate) fn parse(&self) -> Result<(Document<'_>, &'a dyn TargetAdapter), Diagnostic> {
        parse(self.text(), self.adapter).map_err(|error| invalid(&self.key, self.text(), &error))
    }

    /// Servers that stand where the client does not look, and the name of that place.
    pub(crate) fn misplaced(&self, document: &Document<'_>) -> Option<(Document<'_>, String)> {
        if self.adapter.profile().layout().syntax() != Syntax::Json || document.has_container() {
            return None;
        }
        OTHER_CONTAINERS.into_iter().find_map(|path| {
            let found = Document::parse(self.text(), Layout::map(Syntax::Json, path)).ok()?;
            // A large file of other settings is no bare map, and would be slow to look through.
            let holds_servers = (!path.is_empty() || self.text().len() < 1 << 20)
                && found
                    .names()
                    .any(|name| found.get(name).is_some_and(|entry| looks_like_a_server(&entry)));
            holds_servers.then(|| {
                (
                    found,
                    path.first().map_or("at the top level".into(), |key| format!("under `{key}`")),
                )
            })
        })
    }

    /// Warnings about what the file already holds that one of `readers` does not accept.
    pub(crate) fn rejections(
        &self,
        document: &Document<'_>,
        readers: &[&Profile],
        scope: Scope,
    ) -> Vec<Diagnostic> {
        let is_utf16 =
            self.content.as_ref().is_some_and(|content| content.encoding != Encoding::Utf8);
        let is_json = self.adapter.profile().layout().syntax() == Syntax::Json;
        let traits = [
            (
                Leniency::Bom,
                document.has_bom() && !is_utf16,
                "a byte order mark",
                "save it as UTF-8 without a BOM",
            ),
            (
                Leniency::Comments,
                is_json && document.has_comments(),
                "comments",
                "remove the comments",
            ),
            (
                Leniency::TrailingCommas,
                document.has_trailing_commas(),
                "a trailing comma",
                "remove the comma",
            ),
        ];
        let misplaced = self.misplaced(document).map(|(_, place)| place);
        let mut found = Vec::new();
        for reader in readers {
            let mut warn = |message: String, hint: String| {
                found.push(
                    Diagnostic::warning(Code::REJECTED_FILE, message)
                        .with_client(reader.id())
                        .with_file(&self.key)
                        .with_hint(hint),
                );
            };
            let verb = if reader.evidence() == mcpsync_adapters_core::Evidence::Run {
                "rejects"
            } else {
                "may reject"
            };
            for (_, _, what, hint) in traits
                .iter()
                .filter(|(leniency, has, ..)| *has && !reader.tolerates(*leniency, scope))
            {
                warn(format!("it {verb} {}, since the file has {what}", self.key), (*hint).into());
            }
            if is_utf16 {
                warn(
                    format!("it cannot read {}, since the file is UTF-16", self.key),
                    "save it as UTF-8".into(),
                );
            }
            if let Some(place) = &misplaced {
                let container = reader.layout().path().join(".");
                warn(
                    format!("it does not look for the servers that stand {place} of {}", self.key),
                    format!("move them under `{container}`"),
                );
            }
        }
        found
    }
}

pub(crate) fn parse<'t, 'a>(
    text: &'t str,
    adapter: &'a dyn TargetAdapter,
) -> Result<(Document<'t>, &'a dyn TargetAdapter), edit::Error> {
    let document = Document::parse(text, adapter.profile().layout())?;
    if let Some(newer) = adapter.profile().newer()
        && let Some(inner) = newer.layout().path().last().and_then(|key| document.get(key))
        && inner.is_object()
        && !looks_like_a_server(&inner)
    {
        return Ok((Document::parse(text, newer.layout())?, newer));
    }
    Ok((document, adapter))
}

pub(crate) fn looks_like_a_server(entry: &Value) -> bool {
    ["command", "url", "httpUrl", "serverUrl"]
        .iter()
        .any(|key| entry.get(key).is_some_and(|value| value.is_string() || value.is_array()))
}

pub(crate) fn invalid(key: &str, text: &str, error: &edit::Error) -> Diagnostic {
    let (code, limit) = if error.kind() == ErrorKind::TooDeep {
        (Code::LIMIT, " (the limit is 128 levels, or 80 in TOML)")
    } else {
        (Code::INVALID_FILE, "")
    };
    let diagnostic = Diagnostic::error(code, format!("{key} is left untouched: {error}{limit}"))
        .with_file(key)
        .with_hint(error.hint().unwrap_or("repair the file, and run the command again"));
    match error.offset() {
        Some(offset) => diagnostic.with_position(Position::new(text, offset)),
        None => diagnostic,
    }
}

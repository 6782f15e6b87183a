//! One client's file: read, parsed in the layout that it uses, and checked for what the client rejects.

use camino::Utf8PathBuf;
use mcp_model::{Code, Diagnostic, Position};
use mcpsync_adapters_core::{Evidence, Leniency, Profile, Scope, TargetAdapter};
use mcpsync_config_edit::{self as edit, Document, Encoding, ErrorKind, Layout, Syntax};

use super::Reader;
use crate::Project;
use crate::base::content::{Content, Metadata, io_failure};
use crate::base::keys::is_private_key;
use crate::base::layouts::looks_like_a_server;
use crate::base::merge_conflict;

/// Where people and other tools put servers in a JSON file.
const OTHER_CONTAINERS: [&[&str]; 3] = [&["mcpServers"], &["servers"], &[]];

pub(crate) struct ClientFile<'a> {
    /// What messages and records call it.
    pub(crate) key: String,
    /// With every link followed.
    pub(crate) path: Utf8PathBuf,
    /// Both are `None` if there is no such file.
    pub(crate) content: Option<Content>,
    pub(crate) metadata: Option<Metadata>,
    pub(crate) adapter: &'a dyn TargetAdapter,
}

impl<'a> ClientFile<'a> {
    pub(crate) fn open(
        project: &Project<'_>,
        key: &str,
        adapter: &'a dyn TargetAdapter,
    ) -> Result<Self, Diagnostic> {
        if let Some(place) = project.private_place_at(key) {
            return place.open(project);
        }
        Self::at(&project.reader, project.destination(key)?, key, adapter)
    }

    /// For a file that is only read, which may be anywhere.
    pub(crate) fn at(
        reader: &Reader<'_>,
        path: Utf8PathBuf,
        key: &str,
        adapter: &'a dyn TargetAdapter,
    ) -> Result<Self, Diagnostic> {
        let content = reader.read(&path).map_err(|error| io_failure("read", key, &error))?;
        let metadata = reader.metadata(&path);
        Ok(Self { key: key.to_owned(), path, content, metadata, adapter })
    }

    /// For text that is not on disk, or not yet.
    pub(crate) fn of_content(key: &str, content: Content, adapter: &'a dyn TargetAdapter) -> Self {
        Self {
            key: key.to_owned(),
            path: key.into(),
            content: Some(content),
            metadata: None,
            adapter,
        }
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
        // What stands around a private place is the user's, for every project.
        if is_private_key(&self.key) {
            return None;
        }
        for path in OTHER_CONTAINERS {
            // A large file of other settings is no bare map, and would be slow to look through.
            if path.is_empty() && self.text().len() >= 1 << 20 {
                continue;
            }
            let Ok(other) = Document::parse(self.text(), Layout::map(Syntax::Json, path)) else {
                continue;
            };
            if other
                .names()
                .filter_map(|name| other.get(name))
                .any(|entry| looks_like_a_server(&entry))
            {
                let place = match path.first() {
                    Some(key) => format!("under `{key}`"),
                    None => "at the top level".to_owned(),
                };
                return Some((other, place));
            }
        }
        None
    }

    /// Warnings about what the file already holds that one of `readers` does not accept.
    pub(crate) fn rejections(
        &self,
        document: &Document<'_>,
        readers: &[&Profile],
        scope: Scope,
    ) -> Vec<Diagnostic> {
        let key = &self.key;
        let is_utf16 =
            self.content.as_ref().is_some_and(|content| content.encoding != Encoding::Utf8);
        let is_json = self.adapter.profile().layout().syntax() == Syntax::Json;
        // Each is what a client must tolerate, its name, and the cure.
        let mut oddities = Vec::new();
        if document.has_bom() && !is_utf16 {
            oddities.push((Leniency::Bom, "a byte order mark", "save it as UTF-8 without a BOM"));
        }
        if is_json && document.has_comments() {
            oddities.push((Leniency::Comments, "comments", "remove the comments"));
        }
        if document.has_trailing_commas() {
            oddities.push((Leniency::TrailingCommas, "a trailing comma", "remove the comma"));
        }
        let misplaced = self.misplaced(document).map(|(_, place)| place);
        let mut warnings = Vec::new();
        for reader in readers {
            let mut warn = |message: String, hint: &str| {
                let warning = Diagnostic::warning(Code::REJECTED_FILE, message).with_file(key);
                warnings.push(warning.with_client(reader.id()).with_hint(hint));
            };
            let verb = if reader.evidence() == Evidence::Run { "rejects" } else { "may reject" };
            for (leniency, what, hint) in &oddities {
                if !reader.tolerates(*leniency, scope) {
                    warn(format!("it {verb} {key}, since the file has {what}"), hint);
                }
            }
            if is_utf16 {
                warn(format!("it cannot read {key}, since the file is UTF-16"), "save it as UTF-8");
            }
            if let Some(place) = &misplaced {
                let hint = format!("move them under `{}`", reader.layout().path().join("."));
                warn(
                    format!("it does not look for the servers that stand {place} of {key}"),
                    &hint,
                );
            }
        }
        warnings
    }
}

/// Also returns the adapter for the layout that the text uses, which may be the client's newer one.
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

pub(crate) fn invalid(key: &str, text: &str, error: &edit::Error) -> Diagnostic {
    if let Some(conflict) = merge_conflict::refusal(key, text) {
        return conflict;
    }
    let (code, limit) = match error.kind() {
        ErrorKind::TooDeep => (Code::LIMIT, " (the limit is 128 levels, or 80 in TOML)"),
        ErrorKind::TooLarge => (Code::LIMIT, ""),
        _ => (Code::INVALID_FILE, ""),
    };
    let diagnostic = Diagnostic::error(code, format!("{key} is left untouched: {error}{limit}"))
        .with_file(key)
        .with_hint(error.hint().unwrap_or("repair the file, and run the command again"));
    match error.offset() {
        Some(offset) => diagnostic.with_position(Position::new(text, offset)),
        None => diagnostic,
    }
}

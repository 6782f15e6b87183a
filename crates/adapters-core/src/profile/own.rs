//! Makes a profile from a file in which a user describes a client.

use camino::Utf8Path;
use mcp_env_translate::Dialect;
use mcp_model::{ClientDescription, Diagnostic};
use mcpsync_config_edit::{Layout, Syntax};

use super::{Address, Evidence, Leniency, Profile};

const DIALECTS: [(&str, Dialect); 10] = [
    ("unknown", Dialect::UNKNOWN),
    ("literal", Dialect::LITERAL),
    ("braces", Dialect::BRACES),
    ("env-colon", Dialect::ENV_COLON),
    ("claude", Dialect::CLAUDE),
    ("gemini", Dialect::GEMINI),
    ("qwen", Dialect::QWEN),
    ("opencode", Dialect::OPENCODE),
    ("cursor", Dialect::CURSOR),
    ("shell", Dialect::SHELL),
];

impl Profile {
    /// The client `id`, as the text of the profile file at `path` describes it. Its `basedOn` may
    /// name one of `known`. A profile's text is `'static`, so each call leaks a little memory.
    ///
    /// ```
    /// use mcpsync_adapters_core::Profile;
    ///
    /// let text = r#"{ "projectFiles": [".acme.json"], "transports": ["stdio", "http"] }"#;
    /// let acme = Profile::from_file("acme", "acme.jsonc".into(), text, &[])?;
    /// assert_eq!(acme.transports().len(), 2);
    /// # Ok::<(), mcp_model::Diagnostic>(())
    /// ```
    ///
    /// # Errors
    /// The first fault in the file, with its line.
    #[doc(hidden)]
    pub fn from_file(
        id: &str,
        path: &Utf8Path,
        text: &str,
        known: &[&Profile],
    ) -> Result<Self, Diagnostic> {
        let ids: Vec<_> = known.iter().map(|profile| profile.id).collect();
        let client = ClientDescription::parse(path, text, &ids, &DIALECTS.map(|(name, _)| name))?;
        let format = match known.iter().find(|base| Some(base.id) == client.based_on.as_deref()) {
            Some(base) => **base,
            None => plain(&client),
        };
        let identity = Identity {
            id: leak(id),
            name: leak(client.name.as_deref().unwrap_or(id)),
            project_files: leak_all(&client.project_files),
            user_files: leak_all(&client.user_files),
        };
        Ok(identity.with_format_of(&format))
    }
}

/// What a user's client never takes from the client that it is based on.
struct Identity {
    id: &'static str,
    name: &'static str,
    project_files: &'static [&'static str],
    user_files: &'static [&'static str],
}

impl Identity {
    /// The facts about `base`'s other files and editions are left behind, since a fork has its own.
    fn with_format_of(&self, base: &Profile) -> Profile {
        Profile {
            id: self.id,
            name: self.name,
            project_files: self.project_files,
            user_files: self.user_files,
            known_from: Evidence::User,
            newer_layout: base
                .newer_layout
                .map(|newer| &*Box::leak(Box::new(self.with_format_of(newer)))),
            release_run: None,
            also_reads: None,
            also_reads_more: &[],
            other_edition: None,
            edition_without_file: None,
            trust_step: None,
            trust_record: None,
            private_container: None,
            private_off_list: None,
            managed_files: &[],
            off_lists: &[],
            ..*base
        }
    }
}

fn plain(client: &ClientDescription) -> Profile {
    let (syntax, accepts): (_, &[Leniency]) = match client.syntax.as_deref() {
        Some("toml") => (Syntax::Toml, Leniency::ALL),
        Some("yaml") => (Syntax::Yaml, Leniency::ALL),
        Some("jsonc") => (Syntax::Json, &[Leniency::Comments, Leniency::TrailingCommas]),
        _ => (Syntax::Json, &[]),
    };
    let root =
        if client.root_key.is_empty() { &["mcpServers"] } else { leak_all(&client.root_key) };
    let key = |given: &Option<String>, usual| given.as_deref().map_or(usual, leak);
    let mut profile = Profile::new("", "", Layout::map(syntax, root))
        .accepts(accepts)
        .command_key(key(&client.command_key, "command"))
        .env_key(key(&client.env_key, "env"))
        .headers_key(key(&client.headers_key, "headers"));
    let address = Address::at(key(&client.url_key, "url"));
    for transport in &client.transports {
        match transport.as_str() {
            "http" => profile = profile.http(address.tagged("type", "http")),
            "sse" => profile = profile.sse(address.tagged("type", "sse")),
            _ => {}
        }
    }
    match DIALECTS.iter().find(|(name, _)| Some(*name) == client.dialect.as_deref()) {
        Some((_, dialect)) => profile.dialect(*dialect),
        None => profile,
    }
}

fn leak(text: &str) -> &'static str {
    text.to_owned().leak()
}

fn leak_all(texts: &[String]) -> &'static [&'static str] {
    texts.iter().map(|text| leak(text)).collect::<Vec<_>>().leak()
}

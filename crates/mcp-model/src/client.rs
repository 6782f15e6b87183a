//! What a user's profile file says of a client.

use camino::Utf8Path;

use crate::read::read_client;
use crate::{Diagnostic, Position};

/// The keys of a profile file. `mcpsync-adapters-core` makes a profile of them.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ClientDescription {
    /// What people call the client.
    pub name: Option<String>,
    /// The id of the client whose format it has.
    pub based_on: Option<String>,
    /// Its files in a project.
    pub project_files: Vec<String>,
    /// Its files for the user.
    pub user_files: Vec<String>,
    /// `json`, `jsonc`, `toml` or `yaml`.
    pub syntax: Option<String>,
    /// The keys that lead to its servers.
    pub root_key: Vec<String>,
    /// Any of `stdio`, `http` and `sse`.
    pub transports: Vec<String>,
    /// The name of its rules for placeholders.
    pub dialect: Option<String>,
    /// The key of the program.
    pub command_key: Option<String>,
    /// The key of the program's variables.
    pub env_key: Option<String>,
    /// The key of a remote server's address.
    pub url_key: Option<String>,
    /// The key of the headers.
    pub headers_key: Option<String>,
}

/// The values that `basedOn` and `dialect` may have.
pub(crate) struct Choices<'a> {
    pub(crate) clients: &'a [&'a str],
    pub(crate) dialects: &'a [&'a str],
}

impl ClientDescription {
    /// Reads the text of the profile file at `path`. `basedOn` must be one of `clients`, and
    /// `dialect` one of `dialects`.
    ///
    /// ```
    /// use mcp_model::ClientDescription;
    ///
    /// let text = r#"{ "basedOn": "cursor", "projectFiles": [".fork/mcp.json"] }"#;
    /// let client = ClientDescription::parse("fork.jsonc".into(), text, &["cursor"], &[])?;
    /// assert_eq!(client.project_files, [".fork/mcp.json"]);
    /// # Ok::<(), mcp_model::Diagnostic>(())
    /// ```
    ///
    /// # Errors
    /// The first fault in the file, with its line.
    pub fn parse(
        path: &Utf8Path,
        text: &str,
        clients: &[&str],
        dialects: &[&str],
    ) -> Result<Self, Diagnostic> {
        let text = text.trim_start_matches('\u{feff}');
        let (client, problems) = read_client(text, &Choices { clients, dialects });
        match problems.into_iter().find(|(_, problem)| problem.is_error()) {
            Some((offset, error)) => {
                Err(error.with_file(path).with_position(Position::new(text, offset)))
            }
            None => Ok(client),
        }
    }
}

//! What a command did, or would do.

use mcp_model::{Diagnostic, Severity};
use mcpsync_adapters_core::Rung;
use serde::Deserialize;
use serde::Serialize;

/// What happened to each file, and what the user should know.
///
/// ```
/// fn print(report: &mcpsync_engine::Report) {
///     for file in &report.files {
///         for entry in file.entries.iter().filter(|entry| entry.action.is_change()) {
///             println!("{}: {} {}", file.path, entry.action.as_str(), entry.name);
///         }
///     }
///     for diagnostic in &report.diagnostics {
///         eprintln!("{}: {diagnostic}", diagnostic.severity());
///     }
/// }
/// ```
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Report {
    /// The files, in the order of the adapters.
    pub files: Vec<FileReport>,
    /// Errors, warnings and notes, less those that the manifest allows.
    pub diagnostics: Vec<Diagnostic>,
    /// Whether the changes were carried out.
    pub applied: bool,
    /// The variables that the entries use. Needs
    /// [`local_values`](crate::SyncOptions::local_values).
    pub variables: Vec<crate::UsedVariable>,
}

impl Report {
    /// Whether any file was out of step with the source.
    pub fn has_drift(&self) -> bool {
        self.files.iter().any(|file| file.status.is_change())
    }

    /// Whether a conflict or a failure left some of the work undone.
    pub fn has_errors(&self) -> bool {
        self.diagnostics.iter().any(Diagnostic::is_error)
    }

    /// Whether there is a warning.
    pub fn has_warnings(&self) -> bool {
        self.diagnostics.iter().any(|diagnostic| diagnostic.severity() == Severity::Warning)
    }
}

/// One file.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct FileReport {
    /// From the project root; absolute in user scope.
    pub path: String,
    /// The ids of the clients that use it. Empty for the manifest.
    pub clients: Vec<String>,
    /// What happened to it.
    pub status: FileStatus,
    /// What happened to its entries.
    pub entries: Vec<EntryReport>,
}

impl FileReport {
    /// Whether this is the part of a client's user file that is for this project alone.
    pub fn is_private_place(&self) -> bool {
        crate::base::keys::is_private_key(&self.path)
    }
}

/// What happened to a file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum FileStatus {
    /// Nothing.
    Unchanged,
    /// It was created.
    Created,
    /// It was edited.
    Updated,
    /// It was deleted, since mcpsync had created it and nothing is left in it.
    Deleted,
    /// It is the source, and never written.
    Source,
    /// It could not be read or written, and is untouched.
    Failed,
}

impl FileStatus {
    /// Whether the file was created, edited or deleted.
    pub fn is_change(self) -> bool {
        matches!(self, Self::Created | Self::Updated | Self::Deleted)
    }

    /// The variant's name in lower case.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Unchanged => "unchanged",
            Self::Created => "created",
            Self::Updated => "updated",
            Self::Deleted => "deleted",
            Self::Source => "source",
            Self::Failed => "failed",
        }
    }
}

/// One server in one file.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct EntryReport {
    /// The server's name in the source, or else the entry's in the file.
    pub name: String,
    /// What happened to it.
    pub action: Action,
    /// How the server is delivered; `None` if the source does not have it.
    pub rung: Option<Rung>,
    shown: Option<Box<Shown>>,
    /// The entry would keep the client from starting at all, or send a value to the wrong server.
    pub(crate) stops_client: bool,
    pub(crate) is_off: bool,
    /// The clients of the file for which the entry is switched off, though others start it.
    pub(crate) off_for: Vec<&'static str>,
    pub(crate) stays_for_other_clients: bool,
    pub(crate) clients_with_teams_version: Vec<&'static str>,
}

/// An entry's text before and after, with secrets masked, and why it is not native.
#[derive(Debug, Clone, Default)]
pub(crate) struct Shown {
    pub(crate) before: Option<String>,
    pub(crate) after: Option<String>,
    pub(crate) reason: Option<String>,
}

impl EntryReport {
    pub(crate) fn new(name: &str, action: Action) -> Self {
        Self {
            name: name.to_owned(),
            action,
            rung: None,
            shown: None,
            stops_client: false,
            is_off: false,
            off_for: Vec::new(),
            stays_for_other_clients: false,
            clients_with_teams_version: Vec::new(),
        }
    }

    pub(crate) fn with_rung(self, rung: Rung) -> Self {
        Self { rung: Some(rung), ..self }
    }

    pub(crate) fn with_shown(self, shown: Option<Shown>) -> Self {
        Self { shown: shown.map(Box::new), ..self }
    }

    /// Whether the server is switched off here, by the source or by hand in the client's file.
    /// For an entry that is not ours, only a dry run says.
    pub fn is_off(&self) -> bool {
        self.is_off
    }

    /// Whether this client of the file does not get the server, though it may share the entry.
    pub fn is_left_out_of(&self, client: &str) -> bool {
        self.action == Action::LeftOut || self.off_for.contains(&client)
    }

    /// Whether a server was removed only from some clients, so that the manifest still has it.
    pub fn stays_for_other_clients(&self) -> bool {
        self.stays_for_other_clients
    }

    /// The ids of the file's clients that have the server as the team wrote it, since what the
    /// personal layer says of it cannot reach them.
    pub fn clients_with_teams_version(&self) -> &[&'static str] {
        &self.clients_with_teams_version
    }

    /// The entry as it was, with secrets masked. Needs [`details`](crate::SyncOptions::details).
    pub fn before(&self) -> Option<&str> {
        self.shown.as_ref()?.before.as_deref()
    }

    /// The entry as the source makes it, with secrets masked. Needs
    /// [`details`](crate::SyncOptions::details).
    pub fn after(&self) -> Option<&str> {
        self.shown.as_ref()?.after.as_deref()
    }

    /// Why the server is not native. Needs [`details`](crate::SyncOptions::details).
    pub fn reason(&self) -> Option<&str> {
        self.shown.as_ref()?.reason.as_deref()
    }
}

/// What happened to an entry.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Action {
    /// It is in step.
    Unchanged,
    /// It was added.
    Added,
    /// It was changed.
    Updated,
    /// It was removed.
    Removed,
    /// It already was as it should be, and is ours from now on.
    Adopted,
    /// It differs, and was left, since mcpsync did not write it so.
    Conflict,
    /// It was left, since it is the only place that holds a pasted secret.
    Held,
    /// The server has no entry here.
    LeftOut,
    /// It is not ours.
    Foreign,
}

impl Action {
    /// Whether the entry was added, changed or removed.
    pub fn is_change(self) -> bool {
        matches!(self, Self::Added | Self::Updated | Self::Removed)
    }

    /// The variant's name in lower case, with `-` between words.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Unchanged => "unchanged",
            Self::Added => "added",
            Self::Updated => "updated",
            Self::Removed => "removed",
            Self::Adopted => "adopted",
            Self::Conflict => "conflict",
            Self::Held => "held",
            Self::LeftOut => "left-out",
            Self::Foreign => "foreign",
        }
    }
}

/// A variable that an entry refers to.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct UsedVariable {
    /// Its name.
    pub name: String,
    /// Whether a server cannot do without it.
    pub is_required: bool,
    /// Where else its value may come from, if `mcpsync run` starts every entry that uses it.
    pub sources: Option<Box<ValueSources>>,
}

/// Where `mcpsync run` looks for a server's values, besides the environment.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ValueSources {
    /// The server's `session`.
    pub session: Option<String>,
    /// The server's `dotenv`, as the manifest writes it.
    pub dotenv: Vec<String>,
}

impl UsedVariable {
    /// Whether no client is known to change this value. Only another value needs a closer look.
    pub fn is_plain_value(value: &str) -> bool {
        !value.is_empty() && !value.contains(|c: char| c.is_control() || "$\"\\%{ #`!".contains(c))
    }
}

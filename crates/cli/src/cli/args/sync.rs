//! The flags of `sync`, and those that other commands share with it.

use camino::Utf8PathBuf;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueEnum};
use mcp_model::Launcher;

#[derive(Debug, Args)]
pub(crate) struct SyncArgs {
    #[command(flatten)]
    pub(crate) write: WriteArgs,
    /// Write nothing, and exit 1 if a file is out of step
    #[arg(long)]
    pub(crate) check: bool,
    /// Take the servers from any client's file, or an apm.yml, in place of the manifest
    #[arg(long, value_name = "FILE")]
    pub(crate) from: Option<Utf8PathBuf>,
    /// Read that file by this client's rules [default: told from its path or content]
    #[arg(long, requires = "from")]
    pub(crate) client: Option<String>,
    /// Keep running, and sync whenever the source changes
    #[arg(long, conflicts_with_all = ["check", "force"])]
    pub(crate) watch: bool,
    /// Sync every manifest beneath this folder that git lists
    #[arg(long, short, conflicts_with_all = ["from", "watch", "user"])]
    pub(crate) recursive: bool,
    /// Let your personal layer be written to a client's private place for this project
    #[arg(long)]
    pub(crate) local: bool,
}

#[derive(Debug, Clone, Default, Args)]
pub(crate) struct ViewArgs {
    /// Only these clients, separated by commas
    #[arg(long, short, value_delimiter = ',', value_name = "CLIENTS")]
    pub(crate) target: Option<Vec<String>>,
    /// What starts a server that a client cannot start exactly
    #[arg(long, value_name = "KIND", value_parser = launcher())]
    pub(crate) launcher: Option<Launcher>,
    /// Whether variables stay references [default: $MCPSYNC_SECRETS, or reference]
    #[arg(long, value_name = "MODE")]
    pub(crate) secrets: Option<SecretsMode>,
}

#[derive(Debug, Clone, Default, Args)]
pub(crate) struct WriteArgs {
    #[command(flatten)]
    pub(crate) view: ViewArgs,
    /// Show what would change, and write nothing
    #[arg(long, short = 'n')]
    pub(crate) dry_run: bool,
    /// On any warning, write nothing and exit 1
    #[arg(long)]
    pub(crate) strict: bool,
    /// Replace entries that mcpsync did not write, or that were edited
    #[arg(long)]
    pub(crate) force: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(crate) enum SecretsMode {
    /// Write no variable's value
    Reference,
    /// Write values as they are now, for the clients that cannot take a reference
    Resolve,
}

pub(super) fn launcher() -> impl TypedValueParser<Value = Launcher> {
    PossibleValuesParser::new(["sh", "mcpsync", "none"])
        .map(|name| Launcher::from_name(&name).unwrap_or_default())
}

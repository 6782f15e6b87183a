//! The flags of the commands for many projects: bases, versions, audits and managed rules.

use camino::Utf8PathBuf;
use clap::Args;
use mcp_model::Launcher;
use mcpsync::ops::{AuditOptions, ExportOptions};

#[derive(Debug, Args)]
pub(crate) struct FetchArgs {
    /// Move each base to the newest commit of its ref
    #[arg(long)]
    pub(crate) update: bool,
}

#[derive(Debug, Args)]
pub(crate) struct OutdatedArgs {
    /// Only these servers and bases [default: all]
    #[arg(value_name = "NAME")]
    pub(crate) names: Vec<String>,
    /// Write the newest exact versions and tags into the manifest, and sync
    #[arg(long)]
    pub(crate) update: bool,
}

#[derive(Debug, Args)]
pub(crate) struct AuditArgs {
    /// Only these folders, at any depth [default: this machine]
    #[arg(value_name = "FOLDER")]
    folders: Vec<Utf8PathBuf>,
    /// Judge each server by the policy in this manifest
    #[arg(long, value_name = "FILE")]
    policy: Option<Utf8PathBuf>,
    /// Print the findings as SARIF, for code scanning
    #[arg(long, conflicts_with = "json")]
    pub(crate) sarif: bool,
}

impl AuditArgs {
    pub(crate) fn options(&self) -> AuditOptions {
        AuditOptions { folders: self.folders.clone(), policy: self.policy.clone() }
    }
}

#[derive(Debug, Args)]
pub(crate) struct ExportArgs {
    /// The client
    #[arg(long, short, value_name = "CLIENT")]
    target: String,
    /// Print the client's managed rules that admit exactly these servers
    #[arg(long)]
    allowlist: bool,
    /// Take the servers from this manifest or client's file, or with - from standard input
    #[arg(long, value_name = "FILE")]
    from: Option<Utf8PathBuf>,
    /// Read that file by this client's rules
    #[arg(long, value_name = "CLIENT", requires = "from")]
    client: Option<String>,
    /// What starts a server that the client cannot start exactly
    #[arg(long, value_name = "KIND", value_parser = super::sync::launcher())]
    launcher: Option<Launcher>,
}

impl ExportArgs {
    pub(crate) fn options(&self) -> ExportOptions {
        ExportOptions {
            target: self.target.clone(),
            allow_list: self.allowlist,
            from: self.from.clone(),
            client: self.client.clone(),
            launcher: self.launcher,
        }
    }
}

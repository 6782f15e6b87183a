//! The flags of the commands that keep bases and versions current.

use clap::Args;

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

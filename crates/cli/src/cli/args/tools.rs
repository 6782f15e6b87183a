//! The flags of the commands that show, call and choose tools.

use camino::Utf8PathBuf;
use clap::Args;

use super::{ServersArgs, ViewArgs, WriteArgs};

#[derive(Debug, Args)]
pub(crate) struct ToolsArgs {
    /// List the tools of these servers [default: a summary of all that are switched on]
    #[arg(value_name = "NAME")]
    pub(crate) names: Vec<String>,
    #[command(flatten)]
    pub(crate) view: ViewArgs,
}

#[derive(Debug, Args)]
pub(crate) struct CallArgs {
    /// The server
    pub(crate) name: String,
    /// The tool
    pub(crate) tool: String,
    /// Its arguments, whose types come from the tool's schema
    #[arg(value_name = "KEY=VALUE")]
    pub(crate) words: Vec<String>,
    /// The arguments as one JSON object, or - to read that from stdin
    #[arg(long, value_name = "JSON")]
    pub(crate) json_input: Option<String>,
    /// The file for an image or other binary content. A second one goes to FILE.2
    #[arg(long, short, value_name = "FILE")]
    pub(crate) output: Option<Utf8PathBuf>,
}

#[derive(Debug, Args)]
pub(crate) struct SwitchArgs {
    #[command(flatten)]
    pub(crate) servers: ServersArgs,
    /// Only this tool of the servers. A * stands for any text
    #[arg(long, value_name = "TOOL")]
    pub(crate) tool: Vec<String>,
}

#[derive(Debug, Args)]
pub(crate) struct UseArgs {
    /// The groups, separated by commas [default: show them]
    #[arg(value_name = "GROUP", value_delimiter = ',')]
    pub(crate) groups: Vec<String>,
    /// Use every group
    #[arg(long, conflicts_with = "groups")]
    pub(crate) all: bool,
    #[command(flatten)]
    pub(crate) write: WriteArgs,
}

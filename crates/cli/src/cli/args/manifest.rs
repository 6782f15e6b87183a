//! The flags of the commands that edit the manifest.

use camino::Utf8PathBuf;
use clap::Args;
use clap::builder::PossibleValuesParser;
use mcpsync_engine::Snippet;

use super::WriteArgs;

const ADD_EXAMPLES: &str = "\
Examples:
  mcpsync add memory -- npx -y @modelcontextprotocol/server-memory
  mcpsync add github https://api.githubcopilot.com/mcp/ --header 'Authorization: Bearer ${GH_TOKEN}'
  pbpaste | mcpsync add -
  mcpsync add io.github.upstash/context7
  mcpsync add server.json";

#[derive(Debug, Default, Args)]
pub(crate) struct InitArgs {
    /// The clients that a new manifest names [default: those that have a file]
    #[arg(long, short, value_delimiter = ',', value_name = "CLIENTS")]
    pub(crate) target: Option<Vec<String>>,
    /// Show what would change, and write nothing
    #[arg(long, short = 'n')]
    pub(crate) dry_run: bool,
    /// Let the next sync replace the entries that hold a pasted secret
    #[arg(long)]
    pub(crate) force: bool,
    /// Store pasted secrets in this session [default: for this project, or for you]
    #[arg(long, value_name = "SESSION", num_args = 0..=1, require_equals = true)]
    #[arg(default_missing_value = "default")]
    pub(crate) store: Option<String>,
    /// Where clients disagree on a server, give them all the version of this client, file or `manifest`
    #[arg(long, value_name = "SERVER=CLIENT", value_parser = choice)]
    pub(crate) choose: Vec<(String, String)>,
}

fn choice(text: &str) -> Result<(String, String), &'static str> {
    let (server, client) = text.rsplit_once('=').ok_or("write it as in `--choose db=codex`")?;
    Ok((server.to_owned(), client.to_owned()))
}

#[derive(Debug, Default, Args)]
pub(crate) struct ImportArgs {
    /// Clients' files, or an apm.yml [default: all that are found]
    #[arg(value_name = "FILE")]
    pub(crate) files: Vec<Utf8PathBuf>,
    /// Read the files by this client's rules [default: told from their path or content]
    #[arg(long, requires = "files")]
    pub(crate) client: Option<String>,
    /// Edit your personal layer, mcpsync.local.jsonc, and not the manifest
    #[arg(long)]
    pub(crate) local: bool,
    #[command(flatten)]
    pub(crate) init: InitArgs,
}

#[derive(Debug, Args)]
#[command(after_help = ADD_EXAMPLES)]
pub(crate) struct AddArgs {
    /// The server's name. A snippet, a link, a server.json or a registry's entry brings its own
    #[arg(required_unless_present_any = ["json_input", "preset"])]
    pub(crate) name: Option<String>,
    /// A URL, an install link, a registry's NAMESPACE/NAME, a file, or - to paste a snippet or a command line
    #[arg(value_name = "SOURCE", conflicts_with_all = ["command", "json_input"])]
    pub(crate) source: Option<String>,
    /// The program and its arguments
    #[arg(last = true, conflicts_with = "json_input")]
    pub(crate) command: Vec<String>,
    /// A snippet from a server's README
    #[arg(long, value_name = "JSON", allow_hyphen_values = true)]
    pub(crate) json_input: Option<String>,
    /// A ready-made server
    #[arg(long, value_parser = PossibleValuesParser::new(Snippet::presets()))]
    #[arg(conflicts_with_all = ["source", "command", "json_input"])]
    #[arg(conflicts_with_all = ["env", "header", "cwd", "transport"])]
    pub(crate) preset: Option<String>,
    /// Store pasted secrets in this session [default: for this project, or for you]
    #[arg(long, value_name = "SESSION", num_args = 0..=1, require_equals = true)]
    #[arg(default_missing_value = "default")]
    pub(crate) store: Option<String>,
    /// A variable for the program. KEY alone passes on your own
    #[arg(long, short, value_name = "KEY[=VALUE]")]
    pub(crate) env: Vec<String>,
    /// A header for a remote server
    #[arg(long, short = 'H', value_name = "NAME: VALUE")]
    pub(crate) header: Vec<String>,
    /// The transport [default: told from the command or URL]
    #[arg(long, value_parser = ["stdio", "http", "sse"])]
    pub(crate) transport: Option<String>,
    /// Which of a registry entry's packages to take [default: the first that can run here]
    #[arg(long, value_name = "KIND", value_parser = ["npm", "pypi", "oci", "nuget", "remote"])]
    pub(crate) via: Option<String>,
    #[command(flatten)]
    pub(crate) registry: RegistryArgs,
    /// The program's working directory, from the project root
    #[arg(long, value_name = "DIR")]
    pub(crate) cwd: Option<String>,
    /// The groups that it belongs to, for `mcpsync use`
    #[arg(long, value_delimiter = ',', value_name = "GROUP")]
    pub(crate) group: Vec<String>,
    /// The only clients that get this server
    #[arg(long, value_delimiter = ',', value_name = "CLIENTS")]
    pub(crate) only: Option<Vec<String>>,
    /// Edit your personal layer, mcpsync.local.jsonc, and not the manifest
    #[arg(long)]
    pub(crate) local: bool,
    #[command(flatten)]
    pub(crate) write: WriteArgs,
}

// The flags of `remove`, `enable` and `disable`.
#[derive(Debug, Args)]
pub(crate) struct ServersArgs {
    /// The servers' exact names
    #[arg(required = true, value_name = "NAME")]
    pub(crate) names: Vec<String>,
    /// Edit your personal layer, mcpsync.local.jsonc, and not the manifest
    #[arg(long)]
    pub(crate) local: bool,
    #[command(flatten)]
    pub(crate) write: WriteArgs,
}

#[derive(Debug, Args)]
pub(crate) struct SearchArgs {
    /// A part of the server's name
    pub(crate) text: String,
    #[command(flatten)]
    pub(crate) registry: RegistryArgs,
}

#[derive(Debug, Args)]
pub(crate) struct RegistryArgs {
    /// The registry's address [default: $MCPSYNC_REGISTRY, or the official one]
    #[arg(long, value_name = "URL")]
    pub(crate) registry: Option<String>,
}

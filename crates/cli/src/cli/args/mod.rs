//! Every command and flag. Help, completions, the man page and the command reference come from here.

mod manifest;
mod options;
mod organisation;
mod runtime;
mod sync;
mod tools;

use camino::Utf8PathBuf;
use clap::{Args, Parser, Subcommand};
use mcp_model::CommandScope;

pub(crate) use manifest::{AddArgs, ImportArgs, InitArgs, SearchArgs, ServersArgs};
pub(crate) use organisation::{AuditArgs, ExportArgs, FetchArgs, OutdatedArgs};
pub(crate) use runtime::{CheckArgs, EnvArgs, EnvCommand, LoginArgs, PinArgs, ServeArgs, SetArgs};
pub(crate) use sync::{SecretsMode, SyncArgs, ViewArgs, WriteArgs};
pub(crate) use tools::{CallArgs, SwitchArgs, ToolsArgs, UseArgs};

use super::output::Format;

/// Writes every AI client's MCP configuration from one manifest
#[derive(Debug, Parser)]
#[command(name = "mcpsync", version)]
pub(crate) struct Cli {
    #[command(subcommand)]
    pub(crate) command: Command,
    /// Change to this folder first
    #[arg(short = 'C', global = true, value_name = "DIR", help_heading = "Global options")]
    pub(crate) directory: Option<Utf8PathBuf>,
    /// Work on your own manifest and the clients' user files, not the project's
    #[arg(long, global = true, help_heading = "Global options")]
    pub(crate) user: bool,
    /// Print one JSON object on stdout
    #[arg(long, global = true, help_heading = "Global options")]
    pub(crate) json: bool,
}

impl Cli {
    /// Whether the command has `--local`.
    pub(crate) fn is_local(&self) -> bool {
        match &self.command {
            Command::Sync(args) => args.local,
            Command::Add(args) => args.local,
            Command::Import(args) => args.local,
            Command::Remove(args) => args.local,
            Command::Enable(args) | Command::Disable(args) => args.servers.local,
            Command::Use(_) => !self.user,
            _ => false,
        }
    }

    /// Where the commands in hints are to work.
    pub(crate) fn command_scope(&self) -> CommandScope {
        match &self.directory {
            _ if self.user => CommandScope::User,
            Some(folder) => CommandScope::Folder(folder.to_string()),
            None => CommandScope::Here,
        }
    }

    /// Where stdout carries the protocol, nothing else may go there.
    pub(crate) fn format(&self) -> Format {
        let speaks_protocol = matches!(self.command, Command::Run { .. } | Command::Serve(_));
        if self.json && !speaks_protocol { Format::Json } else { Format::Text }
    }
}

#[derive(Debug, Subcommand)]
#[command(defer = true)]
pub(crate) enum Command {
    /// Start a manifest from the clients' files
    Init(InitArgs),
    /// Write the clients' files from the manifest
    Sync(SyncArgs),
    /// Add a server to the manifest, and sync
    Add(Box<AddArgs>),
    /// Find servers in the MCP registry
    Search(SearchArgs),
    /// Remove servers from the manifest, or with --target from those clients, and sync
    Remove(ServersArgs),
    /// Switch servers or single tools on, and sync
    Enable(SwitchArgs),
    /// Switch servers or single tools off, and sync
    Disable(SwitchArgs),
    /// Choose the groups of servers that are on for you, and sync; or show them
    Use(UseArgs),
    /// Bring servers and edits from clients' files into the manifest
    Import(ImportArgs),
    /// Take back the last change
    Undo,
    /// Leave entries that work without mcpsync, and remove its markers, lock and records
    Eject {
        /// Show what would change, and write nothing
        #[arg(long, short = 'n')]
        dry_run: bool,
    },
    /// Show each server in each client
    List(ViewArgs),
    /// Show what each client gets for one server, and why
    Explain(ExplainArgs),
    /// Show each client, its file, and whether it is in use
    Targets,
    /// Start each client's real entry as that client would, and say what does not work
    Check(CheckArgs),
    /// Show each server's tools, and what they cost in the model's context
    Tools(ToolsArgs),
    /// Call one tool of a server
    Call(CallArgs),
    /// Start or bridge one server on stdin and stdout
    Run {
        /// The server
        name: String,
    },
    /// Log in to a remote server once, for the bridge in every client
    Login(LoginArgs),
    /// Remove a stored login, and have its token revoked
    Logout {
        /// The server's name, or its URL
        #[arg(value_name = "NAME|URL")]
        server: String,
    },
    /// Show the variables that this project needs, or store their values
    Env(EnvArgs),
    /// Install exact, verified runtimes for npx and uvx servers
    Pin(PinArgs),
    /// Copy the bases that are in git into the project
    Fetch(FetchArgs),
    /// Show the exact versions, pins and bases that have a newer release
    Outdated(OutdatedArgs),
    /// List every server on this machine or in some folders, with the secrets and risks in their entries
    Audit(AuditArgs),
    /// Print one client's file, or the managed rules that admit its entries
    Export(ExportArgs),
    /// Be an MCP server that shows sessions and servers
    Serve(ServeArgs),
    /// Print the manifest's JSON Schema
    Schema,
    /// Print a shell's completion script
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
    /// Print the man page
    Man,
}

#[derive(Debug, Args)]
pub(crate) struct ExplainArgs {
    /// The server
    pub(crate) name: String,
    #[command(flatten)]
    pub(crate) view: ViewArgs,
}

//! The flags of the commands that start servers or keep their variables.

use camino::Utf8PathBuf;
use clap::{Args, Subcommand};

use super::ViewArgs;

#[derive(Debug, Args)]
pub(crate) struct CheckArgs {
    /// Only these servers [default: all that are switched on]
    #[arg(value_name = "NAME")]
    pub(crate) names: Vec<String>,
    /// Start nothing, and connect to nothing
    #[arg(long)]
    pub(crate) offline: bool,
    #[command(flatten)]
    pub(crate) view: ViewArgs,
}

#[derive(Debug, Args)]
pub(crate) struct LoginArgs {
    /// The server's name, or its URL
    #[arg(value_name = "NAME|URL")]
    pub(crate) server: String,
    /// Only print the address to open
    #[arg(long)]
    pub(crate) no_browser: bool,
}

#[derive(Debug, Args)]
pub(crate) struct PinArgs {
    /// Only these servers [default: every npx, uvx and forEach server]
    #[arg(value_name = "NAME")]
    pub(crate) names: Vec<String>,
    /// Resolve afresh, to the newest versions that the commands allow
    #[arg(long)]
    pub(crate) update: bool,
    /// Go back to the floating command. The runtime stays installed
    #[arg(long, conflicts_with = "update")]
    pub(crate) remove: bool,
}

#[derive(Debug, Args)]
pub(crate) struct ServeArgs {
    /// Offer the tool set_environment
    #[arg(long)]
    pub(crate) allow_write: bool,
    /// Show secrets' values
    #[arg(long)]
    pub(crate) reveal: bool,
}

#[derive(Debug, Args)]
pub(crate) struct EnvArgs {
    #[command(subcommand)]
    pub(crate) command: Option<EnvCommand>,
    /// The session's name or UUID [default: this project's values, or your own]
    #[arg(long, short, global = true)]
    pub(crate) session: Option<String>,
}

#[derive(Debug, Subcommand)]
pub(crate) enum EnvCommand {
    /// Store a variable, and sync the private files that need it
    Set(SetArgs),
    /// Print a variable's value
    Get {
        /// The variable
        key: String,
    },
    /// Show the sessions and their variables, with secrets masked
    List,
    /// Remove variables
    Unset {
        /// The variables
        #[arg(required = true, value_name = "KEY")]
        keys: Vec<String>,
    },
    /// Store the variables of a .env file. Nothing is expanded
    Import {
        /// The file
        file: Utf8PathBuf,
        /// Mark them all as secrets
        #[arg(long)]
        secret: bool,
    },
    /// Delete a session and all its variables
    Delete {
        /// The session's name or UUID
        #[arg(value_name = "SESSION", required_unless_present = "session")]
        name: Option<String>,
    },
    /// Let this project read a session; `default` is that of your own servers
    Allow {
        /// The session's name or UUID
        #[arg(value_name = "SESSION")]
        name: String,
        /// Stop it
        #[arg(long)]
        remove: bool,
    },
    /// Start a client, or any command, with the stored values in its environment
    Exec {
        /// The program
        program: String,
        /// Its arguments
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        args: Vec<String>,
    },
    /// Turn values, logins and undo into plain files, for a move to another machine
    Decrypt,
    /// Delete the secrets that were replaced, and what undo keeps
    Purge,
}

#[derive(Debug, Args)]
pub(crate) struct SetArgs {
    /// The variable, or KEY=VALUE
    pub(crate) key: String,
    /// Its value [default: asked for without echo, or read from stdin, and then a secret]
    #[arg(allow_negative_numbers = true)]
    pub(crate) value: Option<String>,
    /// A shell command that prints the value, run each time that a server starts
    #[arg(long, conflicts_with = "value")]
    pub(crate) command: Option<String>,
    /// Never show its value
    #[arg(long)]
    pub(crate) secret: bool,
}

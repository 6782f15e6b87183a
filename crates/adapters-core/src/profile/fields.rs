//! Every fact that a profile can state.

use mcp_env_translate::Dialect;
use mcp_model::Field;
use mcpsync_config_edit::Layout;

use super::{Address, AlsoReads, Approval, Environment, Evidence, Leniency, Switch, Timeout, Trap};
use crate::Os;

type Key = &'static str;
type Names = &'static [&'static str];

/// Defines each fact once, as a private field and a documented setter.
macro_rules! facts {
    (
        defaulted { $($(#[$doc:meta])* $name:ident: $kind:ty = $default:expr;)* }
        optional { $($(#[$optional_doc:meta])* $optional:ident: $optional_kind:ty;)* }
    ) => {
        /// A client's facts. Start from [`Profile::json`] or [`Profile::new`], and state what
        /// differs from a client that takes `command`, `args` and `env`, and is known to do nothing
        /// else.
        ///
        /// In a key, a dot leads into an object, as in `oauth.clientId`.
        ///
        /// ```
        /// use mcpsync_adapters_core::{Address, Profile, Switch};
        ///
        /// const ACME: Profile = Profile::json("acme", "Acme", &["mcpServers"])
        ///     .project_files(&[".acme/mcp.json"])
        ///     .http(Address::URL)
        ///     .switch(Switch::Disabled)
        ///     .name_chars("_-");
        ///
        /// assert_eq!(ACME.options(), ["enabled"]);
        /// assert_eq!(ACME.entry_name("my.server"), "my_server");
        /// ```
        #[derive(Debug, Clone, Copy)]
        pub struct Profile {
            pub(crate) id: &'static str,
            pub(crate) name: &'static str,
            pub(crate) layout: Layout<'static>,
            $(pub(crate) $name: $kind,)*
            $(pub(crate) $optional: Option<$optional_kind>,)*
        }

        impl Profile {
            /// A client with this id and display name, whose entries stand as `layout` says.
            pub const fn new(
                id: &'static str,
                name: &'static str,
                layout: Layout<'static>,
            ) -> Self {
                Self { id, name, layout, $($name: $default,)* $($optional: None,)* }
            }

            $(
                $(#[$doc])*
                #[must_use]
                pub const fn $name(self, value: $kind) -> Self {
                    Self { $name: value, ..self }
                }
            )*

            $(
                $(#[$optional_doc])*
                #[must_use]
                pub const fn $optional(self, value: $optional_kind) -> Self {
                    Self { $optional: Some(value), ..self }
                }
            )*
        }
    };
}

facts! {
    defaulted {
        /// How these facts are known.
        known_from: Evidence = Evidence::SecondHand;
        /// Its files in a project, the preferred one first.
        project_files: Names = &[];
        /// Its files for the user, the preferred one first.
        ///
        /// Each starts with `{home}`, `{config}` (XDG), `{app}` (the system's folder for
        /// application settings), `{local}` (`%LOCALAPPDATA%`) or a `{VARIABLE}` that, if set,
        /// overrides the rest. Before that may stand `linux:`, `macos:`, `unix:` or `windows:`, and
        /// `?` for a place that counts only if its folder exists. One folder of a path may be `*`.
        user_files: Names = &[];
        /// What it accepts beyond strict JSON.
        accepts: &'static [Leniency] = &[];
        /// What it accepts besides, in the user's file.
        accepts_from_user: &'static [Leniency] = &[];
        /// Its habits.
        traps: &'static [Trap] = &[];
        /// The key of the program.
        command_key: Key = "command";
        /// The key of the program's variables.
        env_key: Key = "env";
        /// The key of the headers.
        headers_key: Key = "headers";
        /// How it treats text.
        dialect: Dialect = Dialect::UNKNOWN;
        /// The fields in which it treats text otherwise.
        field_dialects: &'static [(Field, Dialect)] = &[];
        /// The fields of a project's file in which it treats text otherwise than `project_dialect`
        /// says.
        project_field_dialects: &'static [(Field, Dialect)] = &[];
        /// The fields in which it expands a leading `~`.
        expands_tilde: &'static [Field] = &[];
        /// How its variables get to a server.
        environment: Environment = Environment::Unknown;
        /// Whether a project's servers always start in the project root.
        starts_in_root: bool = false;
        /// The fields in which it takes an unset variable for an empty one, and goes on.
        unset_is_empty_in: &'static [Field] = &[];
        /// The variables that it refuses to pass on, in any field.
        withholds: Names = &[];
        /// The variables that it also refuses to put into a URL or header.
        withholds_from_remote: Names = &[];
        /// The keys that it drops from `env`, in any case. One that ends in `*` is a prefix.
        refuses_env_keys: Names = &[];
        /// The variables that it does not expand, though a server inherits them.
        reserved_variables: Names = &[];
        /// The words that, after a `{`, it takes for a placeholder in the file's text before it
        /// parses that. In literal text, such a brace is written as a JSON escape.
        escape_brace_before: Names = &[];
        /// Names that no server may have.
        reserved_names: Names = &[];
        /// Each `type` of entry that is a part of the client, and no server.
        builtin_types: Names = &[];
        /// Lists of the servers that are switched off: a JSON file, from the folder of the client's
        /// own (`""` for that file itself), and the keys that lead to the list.
        off_lists: &'static [(&'static str, Names)] = &[];
        /// The places outside its entries in which it has rules about servers and their tools.
        tool_rules: &'static [super::ToolRules] = &[];
        /// On each system, an administrator's file of servers. If it exists, no others are loaded.
        managed_files: &'static [(Os, &'static str)] = &[];
        /// Other clients' files that it loads too, beyond the one in `also_reads`.
        also_reads_more: &'static [AlsoReads] = &[];
        /// The top-level keys of an entry that `extra` may not set, beyond those that no client's
        /// may.
        guarded_keys: Names = &[];
    }
    optional {
        /// The format of the rules by which a company limits its servers, and their file on each
        /// system.
        allow_list: (crate::AllowList, &'static [(Os, &'static str)]);
        /// A variable that starts one of its user files, and a file in the home folder that holds
        /// the variable's value where that is not set.
        home_pointer: (&'static str, &'static str);
        /// How tools are approved.
        approval: Approval;
        /// If it mostly passes on what `env` does not name: the upper-case names that it keeps
        /// back, in which `*` stands for any text.
        inherits_all_but: Names;
        /// The most tools that it can give a model, from all servers together.
        most_tools: usize;
        /// The longest name of a tool that it takes, and the name's form, as `mcp__SERVER__TOOL`.
        longest_tool_name: (usize, &'static str);
        /// What it, or its model's API, is known to refuse in a tool's schema.
        refused_schemas: &'static [crate::SchemaFault];
        /// The release that was run against a server that records what it receives.
        release_run: &'static str;
        /// An edition or older release that reads the same file otherwise: what people call it, and
        /// its facts. An entry must be whole for it too, unless `other-edition` is allowed.
        other_edition: (&'static str, &'static Profile);
        /// What to tell the user of an edition that does not read the file at all, and what to do.
        edition_without_file: (&'static str, &'static str);
        /// The path to the project root from the folder in which it starts a project's servers, if
        /// that is another. A relative `cwd` starts in that folder too.
        way_to_root: &'static str;
        /// A key and value that mark an entry as one with an OAuth login.
        oauth_tag: (Key, &'static str);
        /// The profile to use for a file that has that profile's container.
        newer_layout: &'static Profile;
        /// How it treats text in a project's file, if that differs.
        project_dialect: Dialect;
        /// Another client's file that it loads too.
        also_reads: AlsoReads;
        /// What the user must do before it uses a project's servers.
        trust_step: &'static str;
        /// A key and value that mark a stdio entry.
        stdio_tag: (Key, &'static str);
        /// Every `type` that it loads. It refuses an entry with any other.
        accepted_types: Names;
        /// The key under which an entry repeats its name.
        name_key: Key;
        /// The key of an object whose members it also takes at the top of an entry. They are
        /// written at the top.
        nested_key: Key;
        /// A key and value that only mark that object's kind, and mean nothing at the top.
        nested_tag: (Key, &'static str);
        /// The key of the program in an object that may stand for the command, and that also holds
        /// the arguments and variables. That form is read but never written.
        command_object_key: Key;
        /// The key of the working directory.
        cwd_key: Key;
        /// The key of a `.env` file for the program.
        env_file_key: Key;
        /// Where it notes that the user trusts a project: a file, from the folder of its user file
        /// (`""` for that file itself), and the keys that lead there. `{root}` stands for the
        /// project's folder; without that key, they lead to a list of folders.
        trust_record: (&'static str, Names);
        /// The keys that lead, in its user file, to one person's servers for one project. These
        /// hide the project's entries of the same names. `{root}` stands for the root of the
        /// repository's main working tree, or outside a repository for the project's folder.
        private_container: Names;
        /// The key, beside that container, of a list of the servers that the person switched off.
        private_off_list: Key;
        /// How it takes a streamable HTTP server.
        http: Address;
        /// How it takes a legacy SSE server.
        sse: Address;
        /// The key that names the variable of a bearer token.
        bearer_variable_key: Key;
        /// The keys that send that variable otherwise: the header's name, and a format in which
        /// `{token}` stands for the value. A header of that name in the entry wins over them.
        header_format_keys: (Key, Key);
        /// The key of a map from headers to the variables that hold them.
        header_variables_key: Key;
        /// The key of a list that must name each variable in a URL or header, in upper case.
        remote_variables_key: Key;
        /// The top-level list that holds its prompts, keyed by `id`.
        inputs_container: Names;
        /// How an entry is switched off.
        switch: Switch;
        /// The key of the only tools to offer.
        enabled_tools_key: Key;
        /// A key under which another client's list of tools makes it drop a remote entry.
        rejects_remote_tools_key: Key;
        /// The key of the tools not to offer.
        disabled_tools_key: Key;
        /// The limit on start-up. It may be the same key as the limit on a call.
        startup_timeout: Timeout;
        /// Another key for the limit on start-up, which is read but never written.
        startup_timeout_alias: Timeout;
        /// The limit on a tool call.
        tool_timeout: Timeout;
        /// A key that must be `true` for the other OAuth keys to count.
        oauth_switch_key: Key;
        /// The key of the OAuth client id.
        oauth_client_id_key: Key;
        /// The key of the OAuth client secret.
        oauth_client_secret_key: Key;
        /// The key of the OAuth scopes.
        oauth_scopes_key: Key;
        /// The key of the OAuth callback port.
        oauth_port_key: Key;
        /// The key of the OAuth callback address on `localhost`, and that address's path.
        oauth_redirect: (Key, &'static str);
        /// The only characters that a name may hold besides ASCII letters and digits.
        name_chars: &'static str;
        /// The characters of a name that stay in its tools' names, and what any other becomes.
        tool_prefix_chars: (&'static str, char);
    }
}

//! The words in which a profile is written.

use std::time::Duration;

use mcp_env_translate::Dialect;
use serde_json::{Value, json};

/// How a profile's facts are known.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Evidence {
    /// The client was run against a server that records what it receives.
    Run,
    /// From the client's source code.
    Source,
    /// From the client's documentation.
    Docs,
    /// From other tools, or from notes on the documentation.
    SecondHand,
    /// From a profile file that the user wrote.
    User,
}

impl Evidence {
    /// `run`, `own source`, `own docs`, `second-hand` or `your profile`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Run => "run",
            Self::Source => "own source",
            Self::Docs => "own docs",
            Self::SecondHand => "second-hand",
            Self::User => "your profile",
        }
    }
}

/// Something beyond strict JSON that a client accepts.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Leniency {
    /// Comments.
    Comments,
    /// Trailing commas.
    TrailingCommas,
    /// A byte order mark.
    Bom,
}

impl Leniency {
    /// Comments, trailing commas and a byte order mark.
    pub const ALL: &'static [Self] = &[Self::Comments, Self::TrailingCommas, Self::Bom];
}

/// How an entry gives a remote server's address.
///
/// ```
/// use mcp_model::Transport;
/// use mcpsync_adapters_core::{Address, Profile};
///
/// // Its entries read `{ "type": "http", "url": … }`.
/// const ACME: Profile =
///     Profile::json("acme", "Acme", &["mcpServers"]).http(Address::typed("http"));
///
/// assert_eq!(ACME.transports(), [Transport::Stdio, Transport::Http]);
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Address {
    pub(crate) key: &'static str,
    pub(crate) tag: Option<(&'static str, &'static str)>,
}

impl Address {
    /// `url`, and nothing that names the transport.
    pub const URL: Self = Self::at("url");

    /// The address stands under `key`.
    pub const fn at(key: &'static str) -> Self {
        Self { key, tag: None }
    }

    /// `url`, beside this `type`.
    pub const fn typed(value: &'static str) -> Self {
        Self::URL.tagged("type", value)
    }

    /// The entry also has `key` set to `value`.
    #[must_use]
    pub const fn tagged(self, key: &'static str, value: &'static str) -> Self {
        Self { tag: Some((key, value)), ..self }
    }
}

/// How the client's variables get to a process that it starts.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Environment {
    /// The process inherits all of them.
    Inherited,
    /// Only those named in the list under this key.
    Listed(&'static str),
    /// Only those that `env` refers to. An unset one arrives empty.
    Referenced,
    /// Those that `env` refers to, though the reference may arrive as text, and perhaps all.
    MaybeReferenced,
    /// None but a few basic ones.
    Withheld,
    /// It is not known.
    Unknown,
}

/// How an entry is switched off.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Switch {
    /// `enabled: false`
    Enabled,
    /// `enabled`, which every entry must have.
    RequiredEnabled,
    /// `disabled: true`
    Disabled,
}

impl Switch {
    pub(crate) fn turn_off(self, entry: &mut crate::keypath::Entry) {
        match self {
            Self::Enabled | Self::RequiredEnabled => entry.insert("enabled".into(), false.into()),
            Self::Disabled => entry.insert("disabled".into(), true.into()),
        };
    }
}

/// How an entry lets tools run without asking.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Approval {
    /// `true` under this key approves every tool.
    All(&'static str),
    /// The list under this key names the tools.
    List(&'static str),
    /// The entry has a default mode, and a mode for each tool.
    ByMode(ApprovalModes),
}

/// The keys of [`Approval::ByMode`].
///
/// ```
/// use mcpsync_adapters_core::{Approval, ApprovalModes};
///
/// // `"policy": "allow"` approves every tool.
/// // `"tools": { "search": { "policy": "allow" } }` approves one.
/// const APPROVAL: Approval =
///     Approval::ByMode(ApprovalModes::new("policy", ("tools", "policy"), "allow"));
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ApprovalModes {
    pub(crate) default_key: &'static str,
    pub(crate) tools_key: &'static str,
    mode_key: &'static str,
    pub(crate) approving_mode: &'static str,
}

impl ApprovalModes {
    /// The mode of all tools stands under `default_key`. `per_tool` is the key of a map from each
    /// tool to its settings, and the key of the mode in those. With `approving_mode`, a tool runs
    /// without asking.
    pub const fn new(
        default_key: &'static str,
        per_tool: (&'static str, &'static str),
        approving_mode: &'static str,
    ) -> Self {
        let (tools_key, mode_key) = per_tool;
        Self { default_key, tools_key, mode_key, approving_mode }
    }

    /// The settings of a tool that is approved.
    pub(crate) fn approved_tool(self) -> Value {
        json!({ self.mode_key: self.approving_mode })
    }
}

/// A key that holds a time limit.
///
/// ```
/// use mcpsync_adapters_core::{Profile, Timeout};
///
/// const ACME: Profile = Profile::json("acme", "Acme", &["mcpServers"])
///     .tool_timeout(Timeout::whole_seconds("timeout").at_most(3600));
///
/// assert_eq!(ACME.options(), ["toolTimeoutSec"]);
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Timeout {
    pub(crate) key: &'static str,
    pub(crate) twin_key: Option<&'static str>,
    unit: Unit,
    at_most: Duration,
    pub(crate) default: Duration,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Unit {
    Millis,
    Seconds,
    WholeSeconds,
}

impl Timeout {
    /// In milliseconds.
    pub const fn millis(key: &'static str) -> Self {
        Self {
            key,
            twin_key: None,
            unit: Unit::Millis,
            at_most: Duration::MAX,
            default: Duration::ZERO,
        }
    }

    /// In seconds, with a fraction if need be.
    pub const fn seconds(key: &'static str) -> Self {
        Self { unit: Unit::Seconds, ..Self::millis(key) }
    }

    /// In seconds, rounded up.
    pub const fn whole_seconds(key: &'static str) -> Self {
        Self { unit: Unit::WholeSeconds, ..Self::millis(key) }
    }

    /// The limit counts only if it stands under `key` too.
    #[must_use]
    pub const fn also_at(self, key: &'static str) -> Self {
        Self { twin_key: Some(key), ..self }
    }

    /// The client rejects more than this.
    #[must_use]
    pub const fn at_most(self, seconds: u64) -> Self {
        Self { at_most: Duration::from_secs(seconds), ..self }
    }

    /// What holds without the key. Where one key limits start-up and calls, a shorter start-up
    /// limit alone is not written, since it would cut calls short.
    #[must_use]
    pub const fn by_default(self, seconds: u64) -> Self {
        Self { default: Duration::from_secs(seconds), ..self }
    }

    pub(crate) fn accepts(self, limit: Duration) -> bool {
        limit <= self.at_most
    }

    pub(crate) fn write(self, limit: Duration) -> Value {
        let limit = limit.min(self.at_most);
        match self.unit {
            Unit::Millis => u64::try_from(limit.as_millis()).unwrap_or(u64::MAX).into(),
            Unit::Seconds if limit.subsec_nanos() > 0 => limit.as_secs_f64().into(),
            Unit::Seconds | Unit::WholeSeconds => {
                let rounded_up = limit.as_secs() + u64::from(limit.subsec_nanos() > 0);
                rounded_up.into()
            }
        }
    }

    pub(crate) fn read(self, value: &Value) -> Option<Duration> {
        let millis = value.as_f64()? * if self.unit == Unit::Millis { 1.0 } else { 1000.0 };
        if !(1.0..=2e9).contains(&millis) {
            return None;
        }
        Some(Duration::from_millis(millis.round() as u64))
    }
}

/// Another client's project file that a client loads beside its own.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct AlsoReads {
    /// The file.
    pub path: &'static str,
    /// How the client treats text there.
    pub dialect: Dialect,
    /// Whether an entry in the client's own file hides one of the same name there.
    pub own_entry_wins: bool,
}

impl AlsoReads {
    /// It loads `path`, and an entry in its own file hides one of the same name.
    pub const fn beneath(path: &'static str, dialect: Dialect) -> Self {
        Self { path, dialect, own_entry_wins: true }
    }

    /// It loads `path`, and may use both entries of one name.
    pub const fn beside(path: &'static str, dialect: Dialect) -> Self {
        Self { path, dialect, own_entry_wins: false }
    }
}

/// A habit of a client that whoever writes its file has to allow for.
///
/// ```
/// use mcpsync_adapters_core::{Profile, Trap};
///
/// const ACME: Profile = Profile::json("acme", "Acme", &["mcpServers"]).traps(&[Trap::NeedsArgs]);
///
/// assert!(ACME.has(Trap::NeedsArgs));
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Trap {
    /// The first of its project files that exists hides the others.
    FirstFileHidesRest,
    /// A project's entry and a user's entry of one name are merged key by key.
    MergesScopes,
    /// `url` must be valid before its placeholders are filled.
    ChecksUrlFirst,
    /// `url` must be HTTPS, or on this machine.
    HttpsOnly,
    /// A `url` with no `type` is SSE.
    UntypedIsSse,
    /// A placeholder in `args` sees the entry's own `env` first.
    ArgsSeeOwnEnv,
    /// An inherited variable overrides `env`.
    InheritedBeatsEnv,
    /// `PATH` in `env` is appended to the inherited one.
    AppendsPath,
    /// `command` may hold no space.
    NoSpaceInCommand,
    /// `args` is required, even if empty.
    NeedsArgs,
    /// `command` is a list that holds the arguments too.
    CommandIsList,
    /// An empty list of allowed tools means no tools. Without this, it may mean all.
    EmptyListAllowsNone,
    /// Names are compared in lower case.
    LowercasesNames,
    /// OAuth scopes are one string, separated by spaces.
    ScopesAreText,
    /// A variable's value is cut at a `$` in `env` and headers.
    CutsValueAtDollar,
    /// A variable's value is pasted into the file's text, which a quote or backslash then breaks.
    PastesValuesIntoJson,
    /// A variable that is unset or empty makes it ignore the whole file.
    UnsetVoidsFile,
    /// It loads every file in the folder of its own, so that folder shows that it is in use.
    ReadsWholeFolder,
    /// A variable that is set but empty does not get its default.
    EmptyGetsNoDefault,
    /// A project's server must be approved again after each change to its entry.
    ApprovesEachChange,
    /// It is started from the desktop, with a bare `PATH` and no shell variables.
    Desktop,
    /// While it runs, it writes its file from memory, and so takes back any other edit.
    OverwritesFileWhileRunning,
    /// Started in a subfolder, it prefers the user's entry to the project's of the same name.
    UserEntryWinsInSubfolder,
    /// It refuses a remote entry with no `type`.
    /// [`Profile::accepted_types`](crate::Profile::accepted_types) must be stated too.
    UrlNeedsType,
    /// It refuses a stdio entry with no `type`. The accepted types must be stated too.
    CommandNeedsType,
    /// It refuses a number or boolean among the arguments, variables or headers.
    ValuesMustBeText,
    /// It splits a `command` that holds arguments.
    SplitsCommand,
    /// It joins `command` and `args` with spaces, and has a shell run that line.
    RunsLineInShell,
    /// It does not start a server whose entry refers, without a default, to an unset variable.
    UnsetStopsServer,
    /// It treats an empty variable as unset, so the server gets the placeholder's text or does not
    /// start.
    EmptyIsUnset,
    /// It expands placeholders inside a variable's value too.
    ExpandsValues,
    /// `url` must start with its scheme, and not with a placeholder.
    UrlNeedsScheme,
    /// It decodes the percent escapes of `url` once.
    DecodesUrl,
    /// It cannot fill the placeholder for the project root in the user's file.
    NoRootInUserFile,
    /// It starts the servers of the user's file in a folder that need not be in the project.
    StartsUserServersAnywhere,
    /// A server has no tools unless its name starts with a letter or `_`, holds no `__`, and does
    /// not end with `_`.
    NameIsIdentifier,
    /// Each of its user files belongs to another edition or profile, so all that have a folder are
    /// written.
    WriteEveryUserFile,
    /// An entry may have a list of tools to offer or a list of tools to hide, but not both.
    OneToolList,
}

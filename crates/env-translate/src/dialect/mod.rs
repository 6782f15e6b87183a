//! Each client's rules for placeholders.
//!
//! The reader is the model of a client. The writer only proposes spellings, and keeps one that the
//! reader gives back unchanged, so the two cannot disagree.

mod own;
mod read;
mod write;

pub use own::owner_of_name;
pub use write::Inexpressible;

/// A variable that nobody sets. Its default is how a client with no escape is given a literal `$`.
const NEVER_SET: &str = "MCPSYNC_UNSET";

/// How one client treats the text of one field.
///
/// Where a client has defaults but no escape, a literal that it would expand is written through the
/// default of `MCPSYNC_UNSET`, a variable that must never be set.
///
/// ```
/// use mcp_env_translate::{Dialect, Template};
///
/// let (meaning, _) = Dialect::GEMINI.read("$DB_URL");
/// assert_eq!(Dialect::OPENCODE.write(&meaning).unwrap(), "{env:DB_URL}");
/// assert_eq!(Dialect::CLAUDE.write(&Template::literal("${A}")).unwrap(), "${MCPSYNC_UNSET:-$}{A}");
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Dialect {
    variable: Spelling,
    /// `$NAME` is a variable too.
    bare: bool,
    /// `${env:NAME}` is a variable too.
    also_env_colon: bool,
    /// A name with a lower-case letter is left as text.
    upper_case_only: bool,
    escape: Escape,
    /// `${NAME:-text}`, with literal text.
    defaults: bool,
    inputs: bool,
    workspace_folder: bool,
    user_home: bool,
    other_braces: OtherBraces,
    quirk: Quirk,
    /// The `${…}` forms that only this client evaluates.
    own_forms: &'static [&'static str],
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Spelling {
    None,
    /// `${NAME}`
    Braces,
    /// `${env:NAME}`
    EnvColon,
    /// `{env:NAME}`
    NoDollar,
}

/// How a `$` is kept from starting a placeholder.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Escape {
    None,
    /// `$$` is `$`.
    Doubled,
    /// `$${NAME}` is `${NAME}`, if that would be a variable.
    DoubledBeforeVariable,
    /// `\${` is `${`.
    Backslash,
}

/// What the client does with a `${…}` that the dialect does not list.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum OtherBraces {
    Kept,
    /// It may know `${word}` and `${word:text}`, but not shell forms such as `${word-}`.
    MayExpandWords,
    MayExpandAll,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Quirk {
    None,
    /// The result is expanded once more, by the same rules.
    Twice,
    /// The result is expanded once more, by dotenv's rules, in which `\$` is `$`.
    ThenDotenv,
    /// Text over 1,000 characters is not expanded.
    LengthLimit,
    /// Text over 1,000 characters is not expanded, and text that is just a variable's name becomes its value.
    LengthLimitAndWholeName,
    /// A variable is recognised, and refused.
    Refused,
    /// Backslash escapes, and commands are run.
    Shell,
    /// Text that starts with `!` is run as a command. `$!` is `!`.
    BangRunsCommand,
    /// After expansion, text that starts with `!` is run as a command, and text that is just a
    /// variable's name becomes its value.
    CommandOrName,
    /// Text that starts with `$env:` names a variable, and a backslash before `${` is dropped.
    DollarEnv,
    /// As `DollarEnv`, but text that does not start with `$` is not expanded.
    DollarEnvAtStart,
}

impl Dialect {
    /// Nothing is expanded: Codex, Zed.
    pub const LITERAL: Self = Self {
        variable: Spelling::None,
        bare: false,
        also_env_colon: false,
        upper_case_only: false,
        escape: Escape::None,
        defaults: false,
        inputs: false,
        workspace_folder: false,
        user_home: false,
        other_braces: OtherBraces::Kept,
        quirk: Quirk::None,
        own_forms: &[],
    };
    /// Nothing is known to be expanded, and nothing shaped like `${word}` is known to be safe.
    pub const UNKNOWN: Self = Self { other_braces: OtherBraces::MayExpandWords, ..Self::LITERAL };
    /// `${NAME}` alone: Kiro, Amp.
    pub const BRACES: Self = Self { variable: Spelling::Braces, ..Self::UNKNOWN };
    /// `${env:NAME}` alone: Windsurf, Amazon Q.
    pub const ENV_COLON: Self = Self { variable: Spelling::EnvColon, ..Self::UNKNOWN };
    /// Claude Code, outside headers: `${NAME}` and `${NAME:-text}`.
    pub const CLAUDE: Self = Self {
        variable: Spelling::Braces,
        defaults: true,
        own_forms: own::CLAUDE_FORMS,
        ..Self::LITERAL
    };
    /// Claude Code's headers, which it expands twice.
    pub const CLAUDE_HEADER: Self = Self { quirk: Quirk::Twice, ..Self::CLAUDE };
    /// Copilot CLI, outside `env`: as Claude Code, and `$NAME`, in text of up to 1,000 characters.
    pub const COPILOT: Self =
        Self { bare: true, quirk: Quirk::LengthLimit, own_forms: &[], ..Self::CLAUDE };
    /// Copilot CLI's `env` values, where text that is just a variable's name becomes its value.
    /// Text counts as such a name if it has an underscore or no lower-case letter.
    pub const COPILOT_ENV: Self = Self { quirk: Quirk::LengthLimitAndWholeName, ..Self::COPILOT };
    /// Gemini CLI, outside `env` and headers: `$NAME`, `${NAME}` and `${NAME:-text}`.
    pub const GEMINI: Self = Self { bare: true, own_forms: &[], ..Self::CLAUDE };
    /// Gemini CLI's `env` values and headers, which it expands twice.
    pub const GEMINI_ENV: Self = Self { quirk: Quirk::ThenDotenv, ..Self::GEMINI };
    /// Qwen Code: `$NAME` and `${NAME}`, with no default and no escape.
    pub const QWEN: Self = Self { defaults: false, ..Self::GEMINI };
    /// OpenCode and Kilo: `{env:NAME}`.
    pub const OPENCODE: Self = Self { variable: Spelling::NoDollar, ..Self::LITERAL };
    /// Kilo, in a project's file: it refuses text that would be a placeholder in [`OPENCODE`](Self::OPENCODE).
    pub const KILO_PROJECT: Self = Self { quirk: Quirk::Refused, ..Self::OPENCODE };
    /// Cursor: `${env:NAME}`, `${workspaceFolder}` and `${userHome}`.
    pub const CURSOR: Self = Self {
        user_home: true,
        own_forms: own::CURSOR_FORMS,
        ..Self::ENV_COLON.with_workspace_folder()
    };
    /// VS Code: as Cursor, and `${input:id}`.
    pub const VSCODE: Self = Self { inputs: true, own_forms: own::VSCODE_FORMS, ..Self::CURSOR };
    /// Warp: `${NAME}`, and any other `${…}` is taken for an unset variable.
    pub const WARP: Self = Self { other_braces: OtherBraces::MayExpandAll, ..Self::BRACES };
    /// Crush: a shell's rules, in which `$(…)` runs a command and a backslash escapes.
    pub const SHELL: Self =
        Self { other_braces: OtherBraces::MayExpandAll, quirk: Quirk::Shell, ..Self::GEMINI };
    /// Auggie, outside headers: `${NAME}` and `${NAME:-text}`, and `\${` is an escape.
    pub const AUGGIE: Self = Self { escape: Escape::Backslash, own_forms: &[], ..Self::CLAUDE };
    /// Grok Build: as Gemini CLI, and `$$` is `$`. It expands the result a second time.
    pub const GROK: Self = Self { escape: Escape::Doubled, quirk: Quirk::Twice, ..Self::GEMINI };
    /// Hermes: `${NAME}` and `${env:NAME}`.
    pub const HERMES: Self = Self { also_env_colon: true, ..Self::BRACES };
    /// mcporter, outside `env`: `${NAME}` and `${NAME:-text}`.
    pub const MCPORTER: Self = Self { quirk: Quirk::DollarEnv, own_forms: &[], ..Self::CLAUDE };
    /// mcporter's `env` values, which it expands only if they start with `$`.
    pub const MCPORTER_ENV: Self = Self {
        quirk: Quirk::DollarEnvAtStart,
        other_braces: OtherBraces::MayExpandAll,
        ..Self::MCPORTER
    };
    /// oh-my-pi, outside `env` and headers: `${NAME}` and `${NAME:-text}`.
    pub const OMP: Self = Self { own_forms: &[], ..Self::CLAUDE };
    /// oh-my-pi's `env` values and headers, where text may also be a command or a variable's name.
    pub const OMP_VALUE: Self = Self { quirk: Quirk::CommandOrName, ..Self::OMP };
    /// Qoder's command line in a project's file. It expands nothing there, but does in the user's
    /// file, so text that would be a placeholder is kept out of both.
    pub const QODER_PROJECT_ARG: Self =
        Self { quirk: Quirk::Refused, other_braces: OtherBraces::MayExpandWords, ..Self::QWEN };
    /// OpenClaw: `${NAME}` in upper case, and `$${NAME}` is an escape.
    pub const OPENCLAW: Self = Self {
        variable: Spelling::Braces,
        upper_case_only: true,
        escape: Escape::DoubledBeforeVariable,
        ..Self::LITERAL
    };
    /// Pi's `env` values and headers: `$NAME` and `${NAME}`. It runs text that starts with `!` as a
    /// command. `$$` and `$!` are escapes.
    pub const PI: Self =
        Self { escape: Escape::Doubled, quirk: Quirk::BangRunsCommand, ..Self::QWEN };

    /// This dialect, with `${NAME:-text}` as well.
    #[must_use]
    pub const fn with_defaults(self) -> Self {
        Self { defaults: true, ..self }
    }

    /// This dialect, with `${workspaceFolder}` as well.
    #[must_use]
    pub const fn with_workspace_folder(self) -> Self {
        Self { workspace_folder: true, ..self }
    }
}

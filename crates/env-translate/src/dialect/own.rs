//! Finds the expressions in a client's text that no other client can evaluate.

use std::ops::Range;

use super::{Dialect, Escape, OtherBraces, Quirk, Spelling};
use crate::Template;

pub(super) const VSCODE_FORMS: &[&str] = &[
    "/",
    "columnNumber",
    "command:",
    "config:",
    "cwd",
    "defaultBuildTask",
    "execInstallFolder",
    "execPath",
    "extensionInstallFolder:",
    "file",
    "fileBasename",
    "fileBasenameNoExtension",
    "fileDirname",
    "fileDirnameBasename",
    "fileExtname",
    "fileWorkspaceFolder",
    "fileWorkspaceFolderBasename",
    "lineNumber",
    "pathSeparator",
    "relativeFile",
    "relativeFileDirname",
    "selectedText",
    "workspaceFolder:",
    "workspaceFolderBasename",
    "workspaceRoot",
    "workspaceRootFolderName",
];

pub(super) const CURSOR_FORMS: &[&str] =
    &["/", "command:", "config:", "pathSeparator", "workspaceFolder:", "workspaceFolderBasename"];

/// Claude Code sets these only for a server that belongs to a plugin.
pub(super) const CLAUDE_FORMS: &[&str] = &["CLAUDE_PLUGIN_DATA", "CLAUDE_PLUGIN_ROOT"];

/// If `name` looks like a variable's but is one client's own, that client's id and who sets it.
///
/// ```
/// use mcp_env_translate::owner_of_name;
///
/// assert_eq!(owner_of_name("CLAUDE_PLUGIN_ROOT"), Some(("claude", "Claude's plugin loader")));
/// assert_eq!(owner_of_name("HOME"), None);
/// ```
pub fn owner_of_name(name: &str) -> Option<(&'static str, &'static str)> {
    if CLAUDE_FORMS.contains(&name) {
        Some(("claude", "Claude's plugin loader"))
    } else if VSCODE_FORMS.contains(&name) {
        Some(("vscode", "VS Code"))
    } else {
        None
    }
}

impl Dialect {
    /// This dialect, with these `${…}` forms that only its client evaluates. Each is the text
    /// between the braces, or the start of that text if it ends in `:` or `{`.
    #[must_use]
    pub const fn with_own_forms(self, forms: &'static [&'static str]) -> Self {
        Self { own_forms: forms, ..self }
    }

    /// Whether `expression` is a `${name}`, with no argument, that this dialect lists as its own.
    /// Such a name means the same to each client that has it.
    pub fn has_own_name(self, expression: &str) -> bool {
        let name = expression.strip_prefix("${").and_then(|rest| rest.strip_suffix('}'));
        name.is_some_and(|name| self.own_forms.contains(&name))
    }

    /// Where `text` has an expression that the client evaluates, and that has no meaning apart
    /// from that client. Each is a [`ClientOnly`](crate::ClientOnly); [`read`](Self::read)
    /// understands the text between them.
    ///
    /// ```
    /// use mcp_env_translate::Dialect;
    ///
    /// assert_eq!(Dialect::SHELL.own_expressions("$USER:$(pass db):`id`"), [6..16, 17..21]);
    /// ```
    pub fn own_expressions(self, text: &str) -> Vec<Range<usize>> {
        let mut found = Vec::new();
        if self.leaves_unexpanded(text) {
            return found;
        }
        if self.acts_on_whole(text) {
            found.push(0..text.len());
            return found;
        }
        let mut at = 0;
        while let Some(offset) = text[at..].find(['$', '{', '`', '\\']) {
            at += offset;
            let rest = &text[at..];
            let length = self.length_of_expression(rest);
            if length > 1 && self.is_own(&rest[..length]) {
                found.push(at..at + length);
            }
            at += length;
        }
        found
    }

    /// The length of the expression that `text` starts with, or 1 if it starts with none.
    /// One that is never closed takes the rest of the text.
    fn length_of_expression(self, text: &str) -> usize {
        let up_to = |end: &str| text.find(end).map_or(text.len(), |at| at + end.len());
        if self.variable == Spelling::NoDollar {
            let opens = text.starts_with("{env:") || text.starts_with("{file:");
            return if opens { up_to("}") } else { 1 };
        }
        let is_shell = self.quirk == Quirk::Shell;
        match text.as_bytes() {
            [b'$', b'{', b'{', ..] => up_to("}}"),
            [b'$', b'{', ..] => length_of_braces(text),
            [b'$', b'(', ..] | [b'`', ..] if is_shell => length_of_command(text),
            [b'$', next, ..] if is_shell && b"0123456789@*#?$!-".contains(next) => 2,
            [b'\\', b'$' | b'\\' | b'`' | b'\n', ..] if is_shell => 2,
            [b'$', b'$', ..] if self.escape == Escape::Doubled => 2,
            _ => 1,
        }
    }

    fn is_own(self, expression: &str) -> bool {
        let is_unread = || !Self { quirk: Quirk::None, ..self }.read(expression).1.is_empty();
        if self.quirk == Quirk::Shell {
            return !self.read(expression).1.is_empty();
        }
        if !expression.ends_with('}') {
            return false;
        }
        if expression.split("${").skip(1).any(|body| self.starts_with_own_form(body)) {
            return true;
        }
        // This client is known to act on whatever its reader reports, apart from two names that
        // its author has taken from another client.
        if self.other_braces == OtherBraces::Kept {
            return is_unread() && !["${workspaceFolder}", "${userHome}"].contains(&expression);
        }
        // Some clients take names that no manifest can spell, such as `ProgramFiles(x86)`.
        let is_reference = (self.variable == Spelling::EnvColon
            && expression.starts_with("${env:"))
            || (self.inputs && expression.starts_with("${input:"));
        is_reference && !Template::parse_with_lints(expression).1.is_empty()
    }

    /// `body` is what follows a `${`.
    fn starts_with_own_form(self, body: &str) -> bool {
        self.own_forms.iter().any(|form| {
            let Some(rest) = body.strip_prefix(form) else { return false };
            // A default makes it an ordinary variable, which has a meaning everywhere.
            let has_argument = rest.starts_with(':') && !rest.starts_with(":-");
            form.ends_with([':', '{']) || rest.starts_with('}') || has_argument
        })
    }
}

/// The length of the `${…}` that `text` starts with, in which others may nest.
fn length_of_braces(text: &str) -> usize {
    let mut depth = 0_usize;
    for (at, c) in text.char_indices() {
        if c == '{' && text[..at].ends_with('$') {
            depth += 1;
        } else if c == '}' && depth <= 1 {
            return at + 1;
        } else if c == '}' {
            depth -= 1;
        }
    }
    text.len()
}

/// The length of the `$(…)` or the command in backticks that `text` starts with.
fn length_of_command(text: &str) -> usize {
    // What would close each of the quotes and brackets that are open, the innermost last.
    let mut closers = Vec::new();
    let mut characters = text.char_indices().skip(usize::from(text.starts_with('$')));
    while let Some((at, c)) = characters.next() {
        match (closers.last().copied(), c) {
            (Some(closer), _) if closer == c => {
                closers.pop();
                if closers.is_empty() {
                    return at + 1;
                }
            }
            (Some('\''), _) => {}
            (_, '\\') => {
                characters.next();
            }
            (Some('`'), _) => {}
            (_, '`') => closers.push('`'),
            (Some('"'), '(') if text[..at].ends_with('$') => closers.push(')'),
            (Some('"'), _) => {}
            (_, '(') => closers.push(')'),
            (_, '"' | '\'') => closers.push(c),
            _ => {}
        }
    }
    text.len()
}

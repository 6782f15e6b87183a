//! Text that was kept as a literal, though its author may have meant something else.

use std::fmt;
use std::ops::Range;

/// A doubtful place in parsed text. It never holds the text, which may be a secret.
///
/// ```
/// use mcp_env_translate::{LintKind, Template};
/// let (_, lints) = Template::parse_with_lints("$TOKEN");
/// assert_eq!(lints[0].kind(), LintKind::BareVariable);
/// ```
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Lint {
    pub(crate) kind: LintKind,
    pub(crate) span: Range<usize>,
}

/// Why a place is doubtful.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum LintKind {
    /// The whole value is `$NAME`.
    BareVariable,
    /// A placeholder is opened and never closed.
    Unclosed,
    /// `${…}` holds no known form.
    Unknown,
    /// Defaults are nested more than 128 deep.
    TooDeep,
    /// The client acts, or may act, on this text in a way that a template cannot say.
    ClientSpecific,
}

impl Lint {
    /// Why the place is doubtful.
    pub fn kind(&self) -> LintKind {
        self.kind
    }

    /// Its byte range in the parsed text.
    pub fn span(&self) -> Range<usize> {
        self.span.clone()
    }
}

impl fmt::Display for Lint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.kind {
            LintKind::BareVariable => "`$NAME` with no braces is literal text",
            LintKind::Unclosed => "a placeholder that is never closed is literal text",
            LintKind::Unknown => "an unknown `${…}` is literal text",
            LintKind::TooDeep => "defaults are nested more than 128 deep",
            LintKind::ClientSpecific => "a form that only this client may expand is literal text",
        })
    }
}

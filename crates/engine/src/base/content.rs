//! A file as it was read, and what to say when it cannot be.

use mcp_model::Code;
use mcp_model::Diagnostic;
use mcpsync_config_edit::Encoding;
use std::io;

/// A file's content as it was read.
#[derive(Debug, Clone)]
pub(crate) struct Content {
    pub(crate) text: String,
    pub(crate) encoding: Encoding,
}

impl Content {
    pub(crate) fn utf8(text: impl Into<String>) -> Self {
        Self { text: text.into(), encoding: Encoding::Utf8 }
    }
}

/// What is known of a file or folder without opening it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Metadata {
    pub(crate) is_folder: bool,
    pub(crate) size: u64,
    pub(crate) is_read_only: bool,
    /// Nobody but its owner can read it.
    pub(crate) is_owner_only: bool,
    /// Its device and its number there, if it has other hard links.
    pub(crate) hard_link: Option<(u64, u64)>,
}

/// Says that mcpsync cannot `verb` the file that is called `shown`, and what to do.
pub(crate) fn io_failure(verb: &str, shown: &str, error: &io::Error) -> Diagnostic {
    let (code, hint) = match error.kind() {
        io::ErrorKind::FileTooLarge => {
            (Code::LIMIT, "move what does not belong there out of the file")
        }
        io::ErrorKind::InvalidData => (Code::INVALID_FILE, "save the file as UTF-8"),
        io::ErrorKind::StorageFull => (Code::IO, "free some space, and run the command again"),
        _ => (
            Code::IO,
            "check the file and the permissions of its folder, and run the command again",
        ),
    };
    Diagnostic::error(code, format!("cannot {verb} {shown}: {error}"))
        .with_file(shown)
        .with_hint(hint)
}

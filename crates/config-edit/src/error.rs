//! Why a file could not be read or edited.

/// The deepest nesting that is read, which keeps recursion off the end of the stack.
pub(crate) const MAX_DEPTH: usize = 128;

/// Why a file could not be read or edited.
///
/// The message may name a key, but never quotes a value, since values can be secrets.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    kind: ErrorKind,
    message: String,
    offset: Option<usize>,
    hint: Option<&'static str>,
}

/// The class of an [`Error`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The text is not valid in its syntax or encoding.
    Syntax,
    /// A container, value or fragment does not fit the layout.
    Shape,
    /// A key or name occurs twice, and readers disagree on which one counts.
    Duplicate,
    /// Values are nested too deeply.
    TooDeep,
    /// The text is past a limit on its size.
    TooLarge,
    /// The edit cannot be expressed in this file.
    Unsupported,
    /// The edited text did not read back as intended, so it was discarded.
    Verification,
}

impl Error {
    /// The class of the error.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The byte offset of the cause in the text that was given, if it has a place.
    pub fn offset(&self) -> Option<usize> {
        self.offset
    }

    /// What the file's owner can do about it.
    pub fn hint(&self) -> Option<&str> {
        self.hint
    }

    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), offset: None, hint: None }
    }

    pub(crate) fn at(self, offset: impl Into<Option<usize>>) -> Self {
        Self { offset: offset.into(), ..self }
    }

    pub(crate) fn with_hint(self, hint: &'static str) -> Self {
        Self { hint: Some(hint), ..self }
    }

    pub(crate) fn syntax(message: &str, offset: usize) -> Self {
        Self::new(ErrorKind::Syntax, message).at(offset)
    }

    pub(crate) fn duplicate(key: &str, offset: usize) -> Self {
        Self::new(ErrorKind::Duplicate, format!("`{}` is defined twice", key.escape_debug()))
            .at(offset)
            .with_hint("remove or rename one of the two")
    }

    pub(crate) fn too_deep() -> Self {
        Self::new(ErrorKind::TooDeep, "values are nested too deeply")
    }

    pub(crate) fn too_large(message: String) -> Self {
        Self::new(ErrorKind::TooLarge, message)
            .with_hint("move what does not belong there out of the file")
    }

    pub(crate) fn wrong_type(place: &str, expected: &str) -> Self {
        Self::new(ErrorKind::Shape, format!("{place} is not {expected}"))
    }

    pub(crate) fn bad_fragment(name: &str) -> Self {
        let name = name.escape_debug();
        Self::new(ErrorKind::Shape, format!("the saved text is not the single entry `{name}`"))
    }
}

//! The files that a manifest's `dotenv` names. Each is read once, however many servers use it.

use std::cell::RefCell;
use std::collections::HashMap;

use camino::{Utf8Path, Utf8PathBuf};
use mcp_env_translate::{Part, Template};
use mcp_model::Diagnostic;

use super::sessions::dotenv::read_dotenv_as;
use crate::system::files::is_pipe;

/// One item of `dotenv`, on this machine.
pub(crate) struct DotenvFile {
    path: Utf8PathBuf,
    /// The path as the manifest writes it.
    pub(crate) shown: String,
}

impl DotenvFile {
    /// `None` if the path needs a project root, and there is none.
    pub(crate) fn locate(
        file: &Template,
        root: Option<&Utf8Path>,
        home: &Utf8Path,
    ) -> Option<Self> {
        let mut text = String::new();
        for part in file.parts() {
            match part {
                Part::Literal(literal) => text.push_str(literal),
                Part::UserHome => text.push_str(home.as_str()),
                Part::WorkspaceFolder => text.push_str(root?.as_str()),
                _ => return None,
            }
        }
        let path = Utf8PathBuf::from(text);
        let path = if path.is_absolute() { path } else { root?.join(path) };
        Some(Self { path, shown: file.to_string() })
    }

    /// A `.env` file is not committed, so a new worktree lacks it.
    pub(crate) fn fall_back(&mut self, worktree: &Utf8Path, main_checkout: &Utf8Path) {
        if !self.path.exists()
            && let Ok(inside) = self.path.strip_prefix(worktree)
        {
            self.path = main_checkout.join(inside);
        }
    }
}

/// Password managers serve a `.env` file as a pipe, and may ask the user before they write to it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Pipes {
    Open,
    LeaveClosed,
}

/// What a file says of one variable.
pub(crate) enum InFile {
    Value(String),
    Absent,
    /// The file is a pipe that was left closed.
    Unknown,
}

#[derive(Default)]
struct Content {
    variables: HashMap<String, String>,
    warnings: Vec<Diagnostic>,
}

#[derive(Default)]
pub(crate) struct DotenvFiles(RefCell<HashMap<Utf8PathBuf, Result<Content, Diagnostic>>>);

impl DotenvFiles {
    pub(crate) fn look_up(
        &self,
        file: &DotenvFile,
        name: &str,
        pipes: Pipes,
    ) -> Result<InFile, Diagnostic> {
        let mut known = self.0.borrow_mut();
        if !known.contains_key(&file.path) {
            match file.path.metadata() {
                Ok(found) if is_pipe(found.file_type()) && pipes == Pipes::LeaveClosed => {
                    return Ok(InFile::Unknown);
                }
                Ok(found) if found.is_file() || is_pipe(found.file_type()) => {}
                // A missing file is no error, and Python's virtual environments are often a folder
                // called `.env`.
                _ => return Ok(InFile::Absent),
            }
        }
        match known.entry(file.path.clone()).or_insert_with(|| read(file)) {
            Ok(content) => Ok(match content.variables.get(name) {
                Some(value) => InFile::Value(value.clone()),
                None => InFile::Absent,
            }),
            Err(error) => Err(error.clone()),
        }
    }

    /// The warnings about the file, if it has been read. Each is given out once.
    pub(crate) fn take_warnings(&self, file: &DotenvFile) -> Vec<Diagnostic> {
        match self.0.borrow_mut().get_mut(&file.path) {
            Some(Ok(content)) => std::mem::take(&mut content.warnings),
            _ => Vec::new(),
        }
    }
}

fn read(file: &DotenvFile) -> Result<Content, Diagnostic> {
    let read = read_dotenv_as(&file.path, file.shown.as_str().into())?;
    Ok(Content { variables: read.variables.into_iter().collect(), warnings: read.warnings })
}

//! Tells git to ignore a personal file, through `.git/info/exclude`.
//!
//! This is the only write inside `.git`. It adds one line that names one file, and is not undone.

use camino::Utf8Path;
use mcp_model::{Code, Diagnostic};

use super::disk::{self, Access, Expect, Written};
use crate::read::repository::Checkout;
use crate::read::{Content, io_failure};
use crate::{Project, Tracking};

/// Succeeds only if git would not add the file at the real path `file`, which need not exist yet.
pub(super) fn keep_out_of_git(project: &Project<'_>, file: &Utf8Path) -> Result<(), Diagnostic> {
    let reader = &project.reader;
    if !reader.tracking(file).is_some_and(Tracking::may_be_committed) {
        return Ok(());
    }
    let key = project.key_of(file);
    let refusal = |cause: &str| {
        Diagnostic::error(Code::NOT_PLACED, format!("cannot keep {key} out of git: {cause}"))
            .with_file(&key)
            .with_hint("list it at the end of the nearest .gitignore, and run the command again")
    };
    let checkout =
        Checkout::holding(reader, file).ok_or_else(|| refusal("its repository is not found"))?;
    let inside = file.strip_prefix(&checkout.root).unwrap_or(file);
    let line = pattern_for(inside).ok_or_else(|| refusal("its path has a line break"))?;
    let path = checkout.common.join("info").join("exclude");
    if reader.real_path(&path).ok().as_ref() != Some(&path) {
        return Err(refusal(&format!("{path} is a link")));
    }
    let old = reader.read(&path).map_err(|error| io_failure("read", path.as_str(), &error))?;
    let mut new = old.clone().unwrap_or_else(|| Content::utf8(""));
    if !new.text.lines().any(|known| known == line) {
        if !new.text.is_empty() && !new.text.ends_with('\n') {
            new.text.push('\n');
        }
        new.text.extend([&line, "\n"]);
        match disk::replace(&path, &new, Expect::Exactly(old.as_ref()), Access::AsBefore) {
            Ok(Written::Done) => {}
            Ok(Written::FileHasChanged) => return Err(refusal(&format!("{path} just changed"))),
            Err(error) => return Err(io_failure("write", path.as_str(), &error)),
        }
    }
    match reader.tracking(file) {
        Some(Tracking::Untracked) => Err(refusal("a `!` rule takes it back in")),
        Some(Tracking::Tracked) => Err(refusal("git tracks it")),
        _ => Ok(()),
    }
}

/// The pattern that matches only `path`, which starts at the root of the working tree.
fn pattern_for(path: &Utf8Path) -> Option<String> {
    let mut pattern = String::new();
    for name in path {
        pattern.push('/');
        for character in name.chars() {
            match character {
                '\n' | '\r' => return None,
                '\\' | '*' | '?' | '[' | ' ' => pattern.extend(['\\', character]),
                _ => pattern.push(character),
            }
        }
    }
    Some(pattern)
}

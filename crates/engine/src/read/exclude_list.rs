//! Our lines in `.git/info/exclude`, which keep personal files out of git.

use super::repository::Checkout;
use crate::base::content::Content;
use crate::{Project, Scope, Tracking};
use camino::Utf8Path;
use camino::Utf8PathBuf;

/// It is part of the stored formats: a line under another comment is never removed.
pub(crate) const MARK: &str =
    "# mcpsync removes the next line when the file has no personal server left";

/// A repository's list of excluded files.
pub(crate) struct List {
    pub(crate) checkout: Checkout,
    pub(crate) path: Utf8PathBuf,
    pub(crate) content: Content,
}

impl List {
    /// `None` if the list has no line of ours.
    pub(crate) fn read(project: &Project<'_>) -> Option<Self> {
        if project.scope != Scope::Project {
            return None;
        }
        let checkout = Checkout::holding(&project.reader, &project.root)?;
        let path = checkout.common.join("info").join("exclude");
        let content = project.reader.read(&path).ok()??;
        (content.text.contains(MARK) && project.reader.real_path(&path).ok()? == path)
            .then_some(Self { checkout, path, content })
    }

    /// Our two lines for the file at the real path `file`, if the list has them.
    pub(crate) fn lines_for(&self, file: &Utf8Path) -> Option<String> {
        let pattern = pattern_for(file.strip_prefix(&self.checkout.root).ok()?)?;
        let lines = ["\n", "\r\n"].map(|end| format!("{MARK}{end}{pattern}{end}"));
        lines.into_iter().find(|lines| self.content.text.contains(lines))
    }

    /// All working trees share the list, so the line may hide a personal file in another.
    pub(crate) fn is_needed_elsewhere(&self, project: &Project<'_>, file: &Utf8Path) -> bool {
        let inside = file.strip_prefix(&self.checkout.root).unwrap_or(file);
        let reader = &project.reader;
        self.checkout.other_roots(reader).iter().map(|root| root.join(inside)).any(|other| {
            reader.exists(&other) && reader.tracking(&other) != Some(Tracking::Tracked)
        })
    }
}

/// Whether a line of ours names the client's file at the real path `file`.
pub(crate) fn has_line_for(project: &Project<'_>, file: &Utf8Path) -> bool {
    List::read(project).is_some_and(|list| list.lines_for(file).is_some())
}

/// The pattern that matches only `path`, which starts at the root of the working tree.
pub(crate) fn pattern_for(path: &Utf8Path) -> Option<String> {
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

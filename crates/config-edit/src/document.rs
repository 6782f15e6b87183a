//! A parsed file, whatever its syntax.

use std::borrow::Cow;
use std::fmt;

use foldhash::{HashMap, HashMapExt};
use serde_json::Value;

use crate::backend::{Action, Backend, Change, Parsed};
use crate::{Edit, Edited, Error, ErrorKind, Layout, Printed, Scaffold, text, value, verify};

/// A file's text, with the places of its entries.
pub struct Document<'a> {
    text: &'a str,
    layout: Layout<'a>,
    parsed: Parsed<'a>,
    slots: HashMap<Cow<'a, str>, usize>,
}

impl<'a> Document<'a> {
    /// Parses `text`. Text that is blank, holds only comments or lacks the container has no entries.
    ///
    /// # Errors
    ///
    /// Fails on invalid syntax, a container of the wrong type, a key repeated on the path, among
    /// the entries or inside one, and nesting deeper than 128 levels (the TOML parser stops at 80).
    pub fn parse(text: &'a str, layout: Layout<'a>) -> Result<Self, Error> {
        let parsed = Parsed::new(text, layout)?;
        let backend = parsed.backend();
        let mut slots = HashMap::with_capacity(backend.slot_count());
        for slot in 0..backend.slot_count() {
            if let Some(name) = backend.name(slot)
                && slots.insert(name.clone(), slot).is_some()
            {
                return Err(Error::duplicate(name, backend.offset(slot).unwrap_or_default()));
            }
        }
        Ok(Self { text, layout, parsed, slots })
    }

    /// The text that was parsed.
    pub fn text(&self) -> &'a str {
        self.text
    }

    /// The entries' names, in file order.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        let backend = self.backend();
        (0..backend.slot_count()).filter_map(move |slot| backend.name(slot).map(Cow::as_ref))
    }

    /// Whether there is an entry of this name.
    pub fn contains(&self, name: &str) -> bool {
        self.slots.contains_key(name)
    }

    /// Builds the entry's value.
    ///
    /// What a [`Value`] cannot hold is approximated: a lone surrogate as U+FFFD, and a date or a
    /// number that is not finite as a string.
    pub fn get(&self, name: &str) -> Option<Value> {
        self.backend().value(self.slot(name)?)
    }

    /// Whether there is an entry of this name that means `value`, whatever the order of its keys
    /// and the spelling of its numbers. If there is, this is quicker than [`get`](Self::get).
    pub fn holds(&self, name: &str, value: &Value) -> bool {
        let Some(slot) = self.slot(name) else { return false };
        self.backend().surely_holds(slot, value)
            || self.backend().value(slot).is_some_and(|found| value::same(&found, value))
    }

    /// The byte offset at which the entry starts.
    pub fn offset(&self, name: &str) -> Option<usize> {
        self.backend().offset(self.slot(name)?)
    }

    /// Whether the container exists, even if it is empty.
    pub fn has_container(&self) -> bool {
        self.backend().has_container()
    }

    /// The keys at the top level of the file.
    pub fn root_keys(&self) -> impl Iterator<Item = &str> {
        self.backend().root_keys().into_iter()
    }

    /// Whether the text starts with a byte order mark.
    pub fn has_bom(&self) -> bool {
        self.text.starts_with(text::BOM)
    }

    /// Whether there is a comment anywhere.
    pub fn has_comments(&self) -> bool {
        self.backend().has_comments()
    }

    /// Whether there is a trailing comma that strict JSON forbids. Never true of TOML.
    pub fn has_trailing_commas(&self) -> bool {
        self.backend().has_trailing_commas()
    }

    /// Whether the text is nothing but whitespace, after any byte order mark.
    pub fn is_blank(&self) -> bool {
        text::is_blank(self.text)
    }

    /// Whether the entry stands between the markers, or on the inner side of the only one left.
    pub fn is_fenced(&self, name: &str) -> bool {
        self.slot(name).is_some_and(|slot| self.backend().is_fenced(slot))
    }

    /// The entry's exact text, in the form that [`Edit::Restore`] accepts.
    pub fn fragment(&self, name: &str) -> Option<String> {
        self.backend().fragment(self.slot(name)?)
    }

    /// An edit with the effect of [`Edit::Put`] on this document. A new entry is printed at once, so
    /// that thousands of them take a fraction of the memory and time that their values would.
    pub fn prepare(&self, name: &str, value: Value) -> Edit {
        let is_new = !self.contains(name) && self.check_fits(name, &value).is_ok();
        match is_new.then(|| self.backend().print_new(name, &value)).flatten() {
            Some(text) => Edit::Add(Printed { name: name.into(), text: text.as_str().into() }),
            None => Edit::Put(name.to_owned(), value),
        }
    }

    /// Applies all `edits` at once, and returns `None` if the text would not change.
    ///
    /// Of several edits to one name, the last counts. `ours` says which entries are the caller's
    /// after the edits, which decides where a fence belongs. `scaffold` is brought up to date
    /// unless there is an error. Even with no edits, a lost marker is put back, and what the
    /// scaffold made is removed if it is empty.
    ///
    /// # Errors
    ///
    /// Fails if a value or fragment does not fit the layout or the syntax, if a TOML or YAML container is
    /// written inline, or if the result would differ from the original in anything but the edits.
    pub fn apply(
        &self,
        edits: &[Edit],
        ours: &dyn Fn(&str) -> bool,
        scaffold: &mut Scaffold,
    ) -> Result<Option<Edited>, Error> {
        let changes = self.changes(edits)?;
        let mut updated = scaffold.clone();
        let edited = self.backend().plan(&changes, ours, &mut updated)?.apply(self.text)?;
        match &edited {
            Some(edited) => verify::check(self.backend(), edited.text(), self.layout, &changes)?,
            None if changes.is_empty() => {}
            None => verify::check(self.backend(), self.text, self.layout, &changes)?,
        }
        *scaffold = updated;
        Ok(edited)
    }

    fn backend(&self) -> &dyn Backend<'a> {
        self.parsed.backend()
    }

    fn slot(&self, name: &str) -> Option<usize> {
        self.slots.get(name).copied()
    }

    fn changes<'e>(&self, edits: &'e [Edit]) -> Result<Vec<Change<'e>>, Error> {
        let last: HashMap<_, _> =
            edits.iter().enumerate().map(|(index, edit)| (edit.name(), index)).collect();
        let mut changes = Vec::new();
        for (index, edit) in edits.iter().enumerate() {
            let name = edit.name();
            if last.get(name) == Some(&index)
                && let Some(action) = self.action(edit)?
            {
                changes.push(Change { name, slot: self.slot(name), action });
            }
        }
        Ok(changes)
    }

    /// Returns `None` if the file is already as the edit would leave it.
    fn action<'e>(&self, edit: &'e Edit) -> Result<Option<Action<'e>>, Error> {
        match edit {
            Edit::Put(name, new) => {
                self.check_fits(name, new)?;
                Ok((!self.holds(name, new)).then_some(Action::Put(new)))
            }
            Edit::Add(Printed { name, .. }) if self.contains(name) => {
                Err(Error::duplicate(name, self.offset(name).unwrap_or_default()))
            }
            Edit::Add(Printed { text, .. }) => Ok(Some(Action::Add(text))),
            Edit::Remove(name) => Ok(self.contains(name).then_some(Action::Remove)),
            Edit::Restore(name, fragment) if self.fragment(name).as_ref() == Some(fragment) => {
                Ok(None)
            }
            Edit::Restore(name, fragment) => match self.backend().read_fragment(name, fragment) {
                Some(value) => Ok(Some(Action::Restore { fragment, value: Box::new(value) })),
                None => Err(Error::bad_fragment(name)),
            },
        }
    }

    fn check_fits(&self, name: &str, new: &Value) -> Result<(), Error> {
        if value::is_too_deep(new, self.layout.path.len() + 1) {
            return Err(Error::too_deep());
        }
        match self.layout.key_field {
            Some(field) if new.get(field).and_then(Value::as_str) != Some(name) => {
                let message = format!("the `{field}` of `{}` is not its name", name.escape_debug());
                Err(Error::new(ErrorKind::Shape, message))
            }
            _ => Ok(()),
        }
    }
}

/// Leaves the text out, since it can hold secrets.
impl fmt::Debug for Document<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Document")
            .field("layout", &self.layout)
            .field("names", &self.names().collect::<Vec<_>>())
            .finish_non_exhaustive()
    }
}

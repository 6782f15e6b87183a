//! JSON with comments and trailing commas.
//!
//! Only the collections on the way to the container are indexed. The rest is checked and skipped,
//! because a client's settings can share a file with many megabytes of history.

mod collection;
mod lexer;
mod plan;
mod printer;
mod string;
mod walker;

use std::borrow::Cow;
use std::sync::OnceLock;

use serde_json::Value;

use self::collection::{Collection, Item};
use self::printer::Style;
pub(crate) use self::printer::print;
use self::walker::Walker;
use crate::backend::{Backend, Change, Witness};
use crate::splice::Splices;
use crate::text::{content_start, slice};
use crate::{Error, Layout, Scaffold};

pub(crate) struct JsonFile<'a> {
    text: &'a str,
    layout: Layout<'a>,
    /// The collections from the root to the container, as far as they exist.
    levels: Vec<Collection<'a>>,
    has_comments: bool,
    has_trailing_commas: bool,
    new_entry: OnceLock<NewEntry>,
}

/// How a new entry is printed. It borrows nothing, since a cell would tie the file to one lifetime.
struct NewEntry {
    style: Style<'static>,
    step: String,
    indent: Option<String>,
}

impl<'a> JsonFile<'a> {
    pub(crate) fn parse(text: &'a str, layout: Layout<'a>) -> Result<Self, Error> {
        let mut walker = Walker::new(text, content_start(text), layout);
        let levels = walker.document()?;
        Ok(Self {
            text,
            layout,
            levels,
            new_entry: OnceLock::new(),
            has_comments: walker.saw_comment(),
            has_trailing_commas: walker.saw_trailing_comma(),
        })
    }

    fn container(&self) -> Option<&Collection<'a>> {
        self.levels.get(self.layout.path.len())
    }

    fn item(&self, slot: usize) -> Option<&Item<'a>> {
        self.container()?.items.get(slot)
    }

    fn text_of(&self, item: &Item<'_>) -> &'a str {
        slice(self.text, item.start..item.end)
    }

    fn value_of(&self, item: &Item<'_>) -> Option<Value> {
        Walker::new(self.text, item.value_start, self.layout).value().ok()
    }
}

impl<'a> Backend<'a> for JsonFile<'a> {
    fn slot_count(&self) -> usize {
        self.container().map_or(0, |container| container.items.len())
    }

    fn name(&self, slot: usize) -> Option<&Cow<'a, str>> {
        self.item(slot)?.name.as_ref()
    }

    fn offset(&self, slot: usize) -> Option<usize> {
        self.item(slot).map(|item| item.start)
    }

    fn value(&self, slot: usize) -> Option<Value> {
        self.value_of(self.item(slot)?)
    }

    fn surely_holds(&self, slot: usize, value: &Value) -> bool {
        self.item(slot).is_some_and(|item| {
            Walker::new(self.text, item.value_start, self.layout).next_is(value) == Ok(true)
        })
    }

    fn fragment(&self, slot: usize) -> Option<String> {
        self.item(slot).map(|item| self.text_of(item).to_owned())
    }

    fn has_container(&self) -> bool {
        self.container().is_some()
    }

    fn root_keys(&self) -> Vec<&str> {
        let root =
            self.levels.first().filter(|root| slice(self.text, root.open..).starts_with('{'));
        root.iter().flat_map(|root| &root.items).filter_map(|item| item.name.as_deref()).collect()
    }

    fn has_comments(&self) -> bool {
        self.has_comments
    }

    fn has_trailing_commas(&self) -> bool {
        self.has_trailing_commas
    }

    fn read_fragment(&self, name: &str, fragment: &str) -> Option<Value> {
        let text = match self.layout.key_field {
            Some(_) => format!("[{fragment}]"),
            None => format!("{{{fragment}}}"),
        };
        let file = JsonFile::parse(&text, Layout { path: &[], ..self.layout }).ok()?;
        let item = file.item(0)?;
        let is_alone = file.text_of(item) == fragment.trim_ascii();
        if is_alone && item.name.as_deref() == Some(name) { file.value_of(item) } else { None }
    }

    fn print_new(&self, name: &str, value: &Value) -> Option<String> {
        let NewEntry { style, step, indent } = self.new_entry.get_or_init(|| {
            let style = Style::of(self);
            NewEntry {
                style: style.with_step(""),
                step: style.step.to_owned(),
                indent: plan::indent_of_new(self, style),
            }
        });
        let mut out = String::with_capacity(512);
        style.with_step(step).item(
            &mut out,
            self.layout.key_field.is_none().then_some(name),
            value,
            indent.as_deref(),
        );
        Some(out)
    }

    fn plan(
        &self,
        changes: &[Change<'_>],
        _ours: &dyn Fn(&str) -> bool,
        scaffold: &mut Scaffold,
    ) -> Result<Splices, Error> {
        plan::plan(self, changes, scaffold)
    }

    fn witness(&self, slot: usize) -> Option<Witness<'a>> {
        self.item(slot).map(|item| Witness::Text(self.text_of(item)))
    }

    fn surroundings(&self) -> Vec<Witness<'a>> {
        let others = self.levels.iter().zip(self.layout.path).flat_map(|(level, key)| {
            level.items.iter().filter(|item| item.name.as_deref() != Some(*key))
        });
        others.map(|item| Witness::Text(self.text_of(item))).collect()
    }
}

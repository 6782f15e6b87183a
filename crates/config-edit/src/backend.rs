//! What a syntax has to provide. A new one implements [`Backend`] and joins [`Parsed`].

use std::borrow::Cow;

use serde_json::Value;

use crate::json::JsonFile;
use crate::splice::Splices;
use crate::toml::TomlFile;
use crate::yaml::YamlFile;
use crate::{Error, Layout, Scaffold, Syntax};

/// A parsed file. The container's children are its slots, numbered in file order; those that
/// have a name are the entries.
pub(crate) trait Backend<'a> {
    fn slot_count(&self) -> usize;
    fn name(&self, slot: usize) -> Option<&Cow<'a, str>>;
    fn offset(&self, slot: usize) -> Option<usize>;
    fn value(&self, slot: usize) -> Option<Value>;
    fn fragment(&self, slot: usize) -> Option<String>;
    fn has_container(&self) -> bool;
    fn root_keys(&self) -> Vec<&str>;
    fn has_comments(&self) -> bool;

    /// A comparison that builds no value. It may say no to an equal one, but never yes to another.
    fn surely_holds(&self, _slot: usize, _value: &Value) -> bool {
        false
    }

    fn has_trailing_commas(&self) -> bool {
        false
    }

    fn is_fenced(&self, _slot: usize) -> bool {
        false
    }

    /// The value in `fragment`, if that is the entry `name` and nothing more.
    fn read_fragment(&self, name: &str, fragment: &str) -> Option<Value>;

    /// The text that a new entry would get, if that can be known before the other edits are.
    fn print_new(&self, _name: &str, _value: &Value) -> Option<String> {
        None
    }

    /// What stands between two entries from [`print_new`](Self::print_new), if that has parsed
    /// each, and none can change the meaning of anything but itself.
    fn separator_of_checked(&self) -> Option<&str> {
        None
    }

    /// Works out the splices for `changes`, which name each entry at most once.
    fn plan(
        &self,
        changes: &[Change<'_>],
        ours: &dyn Fn(&str) -> bool,
        scaffold: &mut Scaffold,
    ) -> Result<Splices, Error>;

    /// What must stay equal if the slot is not edited.
    fn witness(&self, slot: usize) -> Option<Witness<'a>>;

    /// What must stay equal outside the container.
    fn surroundings(&self) -> Vec<Witness<'a>>;
}

/// A part of a file: its text where that alone settles its meaning, and otherwise its value.
#[derive(PartialEq)]
pub(crate) enum Witness<'a> {
    Text(&'a str),
    Value(Value),
}

/// An edit that has an effect.
pub(crate) struct Change<'e> {
    pub(crate) name: &'e str,
    /// Where the entry is now, if it exists.
    pub(crate) slot: Option<usize>,
    pub(crate) action: Action<'e>,
}

pub(crate) enum Action<'e> {
    Put(&'e Value),
    Remove,
    Restore {
        fragment: &'e str,
        value: Box<Value>,
    },
    /// Text from [`Backend::print_new`].
    Add(&'e str),
}

impl Action<'_> {
    /// Whether the slot holds what this action meant it to.
    pub(crate) fn is_fulfilled(&self, file: &dyn Backend<'_>, slot: usize) -> bool {
        let holds = |wanted: &Value| {
            file.value(slot).is_some_and(|found| crate::value::same(wanted, &found))
        };
        match self {
            Self::Put(value) => holds(value),
            Self::Restore { value, .. } => holds(value),
            Self::Add(text) => file.fragment(slot).as_deref() == Some(text),
            Self::Remove => false,
        }
    }
}

/// An enum and not a boxed trait object, whose destructor would keep the text borrowed.
pub(crate) enum Parsed<'a> {
    Json(Box<JsonFile<'a>>),
    Toml(Box<TomlFile<'a>>),
    Yaml(Box<YamlFile<'a>>),
}

impl<'a> Parsed<'a> {
    pub(crate) fn new(text: &'a str, layout: Layout<'a>) -> Result<Self, Error> {
        Ok(match layout.syntax {
            Syntax::Json => Self::Json(Box::new(JsonFile::parse(text, layout)?)),
            Syntax::Toml => Self::Toml(Box::new(TomlFile::parse(text, layout)?)),
            Syntax::Yaml => Self::Yaml(Box::new(YamlFile::parse(text, layout)?)),
        })
    }

    pub(crate) fn backend(&self) -> &dyn Backend<'a> {
        match self {
            Self::Json(file) => file.as_ref(),
            Self::Toml(file) => file.as_ref(),
            Self::Yaml(file) => file.as_ref(),
        }
    }
}

//! One view of `toml_edit`'s several kinds of node, and their meaning as JSON values.

use serde_json::{Map, Value};
use toml_edit::{Item, Table, TableLike, Value as Inline};

#[derive(Clone, Copy)]
pub(super) enum Node<'t> {
    Table(&'t Table),
    Tables(&'t toml_edit::ArrayOfTables),
    Inline(&'t Inline),
    Absent,
}

impl<'t> From<&'t Item> for Node<'t> {
    fn from(item: &'t Item) -> Self {
        match item {
            Item::Table(table) => Self::Table(table),
            Item::ArrayOfTables(tables) => Self::Tables(tables),
            Item::Value(value) => Self::Inline(value),
            Item::None => Self::Absent,
        }
    }
}

impl<'t> Node<'t> {
    pub(super) fn as_table(self) -> Option<&'t dyn TableLike> {
        match self {
            Self::Table(table) => Some(table),
            Self::Inline(Inline::InlineTable(table)) => Some(table),
            _ => None,
        }
    }

    pub(super) fn elements(self) -> Option<Vec<Self>> {
        match self {
            Self::Tables(tables) => Some(tables.iter().map(Self::Table).collect()),
            Self::Inline(Inline::Array(array)) => Some(array.iter().map(Self::Inline).collect()),
            _ => None,
        }
    }

    /// The node's text, if it is a value that is written in one place.
    pub(super) fn value_span(self) -> Option<std::ops::Range<usize>> {
        match self {
            Self::Inline(Inline::InlineTable(table)) if table.is_dotted() => None,
            Self::Inline(value) => value.span(),
            _ => None,
        }
    }

    pub(super) fn is_deeper_than(self, levels: usize) -> bool {
        let is_deeper = |child: Self| child.is_deeper_than(levels - 1);
        match (self.as_table(), self.elements()) {
            (Some(table), _) => levels == 0 || table.iter().any(|(_, item)| is_deeper(item.into())),
            (_, Some(elements)) => levels == 0 || elements.into_iter().any(is_deeper),
            _ => false,
        }
    }

    /// Whether [`to_json`](Self::to_json) would give `wanted`.
    pub(super) fn equals(self, wanted: &Value) -> bool {
        match (self, self.as_table(), wanted) {
            (Self::Inline(Inline::String(string)), _, Value::String(text)) => {
                string.value() == text
            }
            (Self::Inline(Inline::Array(array)), _, Value::Array(elements)) => {
                array.len() == elements.len()
                    && array.iter().zip(elements).all(|(ours, it)| Self::Inline(ours).equals(it))
            }
            (_, Some(table), Value::Object(members)) => {
                table.len() == members.len()
                    && members.iter().all(|(key, value)| {
                        table.get(key).is_some_and(|item| Self::from(item).equals(value))
                    })
            }
            _ => self.to_json() == *wanted,
        }
    }

    pub(super) fn to_json(self) -> Value {
        if let Some(table) = self.as_table() {
            return table.iter().map(|(key, item)| (key, Self::from(item).to_json())).collect();
        }
        match self {
            Self::Inline(Inline::String(string)) => string.value().as_str().into(),
            Self::Inline(Inline::Integer(integer)) => (*integer.value()).into(),
            Self::Inline(Inline::Float(float)) if float.value().is_finite() => {
                (*float.value()).into()
            }
            Self::Inline(Inline::Float(float)) => float.value().to_string().into(),
            Self::Inline(Inline::Boolean(boolean)) => (*boolean.value()).into(),
            Self::Inline(Inline::Datetime(datetime)) => datetime.value().to_string().into(),
            _ => self
                .elements()
                .map_or(Value::Null, |all| all.into_iter().map(Self::to_json).collect()),
        }
    }
}

/// Everything in `node` but what is at `path` and the tables that exist only to hold it.
pub(super) fn without(node: Node<'_>, path: &[&str]) -> Option<Value> {
    let (next, rest) = path.split_first()?;
    let others = node.as_table()?.iter().filter_map(|(key, item)| {
        let node = Node::from(item);
        let value = if key == *next { without(node, rest)? } else { node.to_json() };
        Some((key.to_owned(), value))
    });
    Some(others.collect::<Map<_, _>>()).filter(|others| !others.is_empty()).map(Value::Object)
}

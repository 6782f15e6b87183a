//! Where each value of a file stands.

use std::collections::HashMap;

use jsonc_parser::ast::Value as Node;
use jsonc_parser::common::Ranged;

use super::node::{Members, Reader};
use super::{Rules, syntax};

/// The offset of a value, and the outlines of the values inside it.
#[derive(Debug, Clone, Default)]
pub(crate) struct Outline {
    /// For a member of an object, this is where its key starts.
    pub(crate) offset: usize,
    /// An item of a list has its index as its key, or its `id` if it has one, as an input does.
    children: HashMap<String, Outline>,
    is_string: bool,
    pub(crate) is_null: bool,
}

impl Outline {
    /// It is empty if the text does not parse.
    pub(crate) fn of_file(text: &str) -> Self {
        match syntax::parse(text, &mut Reader::new(Rules::LENIENT)) {
            Some(root) => Self::of(&root, 0),
            None => Self::default(),
        }
    }

    fn of(node: &Node<'_>, offset: usize) -> Self {
        let mut children = HashMap::new();
        match node {
            Node::Object(object) => {
                for member in Members(&object.properties).iter() {
                    children
                        .insert(member.key.to_owned(), Self::of(member.node, member.key_offset));
                }
            }
            Node::Array(array) => {
                for (index, item) in array.elements.iter().enumerate() {
                    let id = item.as_object().and_then(|object| object.get_string("id"));
                    let key = id.map_or_else(|| index.to_string(), |id| id.value.to_string());
                    children.insert(key, Self::of(item, item.start()));
                }
            }
            _ => {}
        }
        let is_null = matches!(node, Node::NullKeyword(_));
        Self { offset, children, is_string: node.as_string_lit().is_some(), is_null }
    }

    /// The value that `keys` lead to from this one.
    pub(crate) fn find(&self, keys: &[impl AsRef<str>]) -> Option<&Self> {
        let mut value = self;
        for key in keys {
            // A lone string may stand for a list of one, and is then its own first item.
            if !(value.is_string && key.as_ref() == "0") {
                value = value.children.get(key.as_ref())?;
            }
        }
        Some(value)
    }

    /// A server's entry in a whole file, under any of the three layouts.
    pub(crate) fn server(&self, name: &str) -> Option<&Self> {
        self.find(&["mcpServers", name])
            .or_else(|| self.find(&["servers", name]))
            .or_else(|| self.find(&[name]))
    }
}

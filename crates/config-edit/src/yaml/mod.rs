//! YAML. Any document is read; entries are edited where they stand in block mappings, as whole lines.

mod plan;
mod printer;
mod tree;

use std::borrow::Cow;
use std::ops::Range;

use serde_json::Value;

pub(crate) use self::printer::print;
use self::tree::{Level, Member, Tree};
use crate::backend::{Backend, Change, Witness};
use crate::splice::Splices;
use crate::text::{line_start, slice};
use crate::{Error, ErrorKind, Layout, Scaffold};

pub(crate) struct YamlFile<'a> {
    text: &'a str,
    layout: Layout<'a>,
    tree: Tree,
}

impl<'a> YamlFile<'a> {
    pub(crate) fn parse(text: &'a str, layout: Layout<'a>) -> Result<Self, Error> {
        if layout.key_field.is_some() || layout.path.len() > 1 {
            return Err(Error::new(
                ErrorKind::Unsupported,
                "YAML entries must stand in a mapping at the top level or just below",
            ));
        }
        Ok(Self { text, layout, tree: Tree::parse(text, layout)? })
    }

    fn container(&self) -> Option<&Level> {
        self.tree.levels.get(self.layout.path.len())
    }

    fn member(&self, slot: usize) -> Option<&Member> {
        self.container()?.members.get(slot)
    }

    fn indent_of(&self, member: &Member) -> usize {
        member.start - line_start(self.text, member.start)
    }

    /// The member's lines, less the blank lines and comments that lead up to what follows it.
    fn lines_of(&self, member: &Member) -> Range<usize> {
        let (start, indent) = (line_start(self.text, member.start), self.indent_of(member));
        let mut end = if member.next < self.text.len() {
            line_start(self.text, member.next)
        } else {
            self.text.len()
        };
        for line in slice(self.text, start..end).split_inclusive('\n').rev() {
            let content = line.trim_ascii_start();
            let leads_on = content.is_empty()
                || (content.starts_with('#') && line.len() - content.len() <= indent);
            // A line inside a scalar is text, even if it looks blank or starts with `#`.
            let is_in_scalar = end - content.len() < member.scalar_end
                || member.block_end.is_some_and(|block_end| end <= block_end);
            if !leads_on || is_in_scalar {
                break;
            }
            end -= line.len();
        }
        start..end
    }
}

impl<'a> Backend<'a> for YamlFile<'a> {
    fn slot_count(&self) -> usize {
        self.container().map_or(0, |container| container.members.len())
    }

    fn name(&self, slot: usize) -> Option<&Cow<'a, str>> {
        self.member(slot).map(|member| &member.name)
    }

    fn offset(&self, slot: usize) -> Option<usize> {
        self.member(slot).map(|member| member.start)
    }

    fn value(&self, slot: usize) -> Option<Value> {
        let container =
            self.layout.path.iter().try_fold(&self.tree.root, |value, key| value.get(key))?;
        container.get(self.name(slot)?.as_ref()).cloned()
    }

    /// An entry that refers to an anchor means nothing alone, so it is printed afresh.
    fn fragment(&self, slot: usize) -> Option<String> {
        let (member, value) = (self.member(slot)?, self.value(slot)?);
        let own = slice(self.text, self.lines_of(member));
        let stands_alone = self.read_fragment(&member.name, own).as_ref() == Some(&value);
        Some(if stands_alone { own.to_owned() } else { print(&member.name, &value) })
    }

    fn has_container(&self) -> bool {
        self.container().is_some()
    }

    fn root_keys(&self) -> Vec<&str> {
        self.tree
            .levels
            .iter()
            .take(1)
            .flat_map(|root| &root.members)
            .map(|member| member.name.as_ref())
            .collect()
    }

    fn has_comments(&self) -> bool {
        self.tree.has_comments
    }

    fn read_fragment(&self, name: &str, fragment: &str) -> Option<Value> {
        let mut tree = Tree::parse(fragment, Layout { path: &[], ..self.layout }).ok()?;
        tree.root.as_object_mut().filter(|root| root.len() == 1)?.remove(name)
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
        self.value(slot).map(Witness::Value)
    }

    fn surroundings(&self) -> Vec<Witness<'a>> {
        let members = self.tree.root.as_object().into_iter().flatten();
        let others = members
            .filter(|(key, _)| self.layout.path.first().is_some_and(|container| container != key));
        others.map(|(key, value)| Witness::Value(serde_json::json!([key, value]))).collect()
    }
}

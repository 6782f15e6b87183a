//! Typed access to JSON nodes. A wrong type is reported, and reading goes on.

use std::collections::HashSet;

use jsonc_parser::ast::{ObjectProp, Value as Node};
use jsonc_parser::common::Ranged;
use serde_json::Value;

use super::{Problem, Rules};
use crate::keys::Key;
use crate::spelling::nearest_key;
use crate::{Code, Diagnostic, Severity, did_you_mean, keys};

/// Collects the problems of one file. A method that returns `None` has reported why.
pub(super) struct Reader {
    pub(super) rules: Rules,
    pub(super) problems: Vec<Problem>,
}

/// The members of a JSON object, in the order written.
#[derive(Clone, Copy)]
pub(super) struct Members<'n, 'a>(pub(super) &'n [ObjectProp<'a>]);

impl<'n, 'a> Members<'n, 'a> {
    /// `null` counts as absent.
    pub(super) fn get(self, key: &str) -> Option<Member<'n, 'a>> {
        self.get_or_null(key)?.unless_null()
    }

    pub(super) fn get_or_null(self, key: &str) -> Option<Member<'n, 'a>> {
        self.iter().find(|member| member.key == key)
    }

    pub(super) fn iter(self) -> impl ExactSizeIterator<Item = Member<'n, 'a>> {
        self.0.iter().map(|member| Member {
            key: member.name.as_str(),
            key_offset: member.range.start,
            node: &member.value,
        })
    }
}

/// A value, and the key that a message about it names. An item of a list has the list's key.
#[derive(Clone, Copy)]
pub(super) struct Member<'n, 'a> {
    pub(super) key: &'n str,
    pub(super) key_offset: usize,
    pub(super) node: &'n Node<'a>,
}

impl Member<'_, '_> {
    pub(super) fn is_null(self) -> bool {
        matches!(self.node, Node::NullKeyword(_))
    }

    pub(super) fn unless_null(self) -> Option<Self> {
        if self.is_null() { None } else { Some(self) }
    }
}

impl Reader {
    pub(super) fn new(rules: Rules) -> Self {
        Self { rules, problems: Vec::new() }
    }

    /// Reports what would leave a server without a part: as an error in a manifest, and as a
    /// warning in pasted text.
    pub(super) fn report_loss(&mut self, offset: usize, diagnostic: Diagnostic) {
        let severity = if self.rules.is_strict { Severity::Error } else { Severity::Warning };
        self.report(offset, diagnostic.with_severity(severity));
    }

    pub(super) fn report(&mut self, offset: usize, diagnostic: Diagnostic) {
        self.problems.push((offset, diagnostic));
    }

    /// Reports an error in the member's value. `problem` follows the key in the message.
    pub(super) fn refuse(&mut self, member: Member<'_, '_>, problem: &'static str, hint: &str) {
        self.refuse_quoting(member, problem, &[], hint);
    }

    /// As [`refuse`](Self::refuse), for a `problem` that repeats these `values` of the file.
    pub(super) fn refuse_quoting(
        &mut self,
        member: Member<'_, '_>,
        problem: &str,
        values: &[&str],
        hint: &str,
    ) {
        let message = format!("`{}` {problem}", member.key.escape_debug());
        let error = Diagnostic::error(Code::INVALID_VALUE, message).with_hint(hint);
        self.report(member.node.start(), error.quoting(&[&[member.key], values].concat()));
    }

    /// As [`refuse`](Self::refuse), for a caller that then has no value to return.
    pub(super) fn invalid<T>(
        &mut self,
        member: Member<'_, '_>,
        problem: &'static str,
        hint: &str,
    ) -> Option<T> {
        self.refuse(member, problem, hint);
        None
    }

    /// An object that should have only the `known` keys.
    pub(super) fn known_object<'n, 'a>(
        &mut self,
        member: Member<'n, 'a>,
        known: &[Key],
    ) -> Option<Members<'n, 'a>> {
        let members = self.object(member)?;
        self.check_keys(members, known);
        Some(members)
    }

    pub(super) fn object<'n, 'a>(&mut self, member: Member<'n, 'a>) -> Option<Members<'n, 'a>> {
        let Node::Object(object) = member.node else {
            return self.invalid(member, "must be an object", r#"write it as `{ "name": value }`"#);
        };
        let members = Members(&object.properties);
        let mut seen = HashSet::new();
        for (index, member) in members.iter().enumerate() {
            // Most objects are small enough that hashing would be the slower way.
            let repeated = match members.0.len() {
                ..16 => members.iter().take(index).any(|earlier| earlier.key == member.key),
                _ => !seen.insert(member.key),
            };
            if repeated && !has_comment_sign(member.key) {
                let message = format!("`{}` is given twice", member.key.escape_debug());
                self.report(
                    member.key_offset,
                    Diagnostic::error(Code::SYNTAX, message)
                        .quoting(&[member.key])
                        .with_hint("keep one of the two"),
                );
            }
        }
        Some(members)
    }

    /// Reports each key that is neither `known` nor a comment.
    pub(super) fn check_keys(&mut self, members: Members<'_, '_>, known: &[Key]) {
        for member in members.iter() {
            if !is_comment(member.key) && known.iter().all(|key| key.name != member.key) {
                self.report_unknown_key(member, known);
            }
        }
    }

    pub(super) fn report_unknown_key(&mut self, member: Member<'_, '_>, known: &[Key]) {
        let key = member.key.escape_debug();
        let message = if self.rules.is_strict {
            format!("unknown key `{key}`")
        } else {
            format!("unknown key `{key}` is ignored")
        };
        let error = Diagnostic::error(Code::UNKNOWN_KEY, message);
        self.report_loss(member.key_offset, error.with_hint(hint_for_unknown(member.key, known)));
    }

    pub(super) fn text<'n>(&mut self, member: Member<'n, '_>) -> Option<&'n str> {
        match member.node {
            Node::StringLit(text) if text.value.contains('\0') => {
                self.invalid(member, "holds a NUL character", "remove the `\\u0000`")
            }
            Node::StringLit(text) => Some(&text.value),
            _ => self.invalid(member, "must be a string", "put one value in double quotes"),
        }
    }

    /// A string, or a number or boolean exactly as it is written.
    pub(super) fn scalar_text<'n>(&mut self, member: Member<'n, '_>) -> Option<&'n str> {
        match member.node {
            Node::NumberLit(number) => Some(number.value),
            Node::BooleanLit(boolean) => Some(if boolean.value { "true" } else { "false" }),
            _ => self.text(member),
        }
    }

    pub(super) fn boolean(&mut self, member: Member<'_, '_>) -> Option<bool> {
        match member.node {
            Node::BooleanLit(boolean) => Some(boolean.value),
            _ => self.invalid(member, "must be true or false", "write it without quotes"),
        }
    }

    pub(super) fn number(&mut self, member: Member<'_, '_>) -> Option<f64> {
        let number = member.node.as_number_lit().and_then(|number| number.value.parse().ok());
        number.or_else(|| {
            self.invalid(member, "must be a number", "write it without quotes or a unit")
        })
    }

    pub(super) fn list<'n, 'a>(
        &mut self,
        member: Member<'n, 'a>,
    ) -> impl ExactSizeIterator<Item = Member<'n, 'a>> + use<'n, 'a> {
        let elements = match member.node {
            Node::Array(array) => Some(&array.elements[..]),
            _ => self.invalid(member, "must be a list", r#"write it as `["one", "two"]`"#),
        };
        elements.unwrap_or_default().iter().map(move |node| Member {
            key: member.key,
            key_offset: node.start(),
            node,
        })
    }

    /// A list of strings, with their offsets. A lone string is a list of one.
    pub(super) fn texts_with_offsets(&mut self, member: Member<'_, '_>) -> Vec<(usize, String)> {
        let items: Vec<_> = if member.node.as_string_lit().is_some() {
            vec![member]
        } else {
            self.list(member).collect()
        };
        items
            .into_iter()
            .filter_map(|item| Some((item.node.start(), self.scalar_text(item)?.to_owned())))
            .collect()
    }

    pub(super) fn texts(&mut self, member: Member<'_, '_>) -> Vec<String> {
        self.texts_with_offsets(member).into_iter().map(|(_, text)| text).collect()
    }

    pub(super) fn codes(&mut self, member: Member<'_, '_>) -> Vec<String> {
        let codes = self.texts_with_offsets(member);
        let known = || Code::ALL.iter().map(|code| code.as_str());
        for (at, code) in codes.iter().filter(|(_, code)| known().all(|name| name != code)) {
            let hint = did_you_mean(code, known())
                .unwrap_or_else(|| "a warning's code stands in brackets before it".into());
            self.report(
                *at,
                Diagnostic::warning(
                    Code::UNKNOWN_KEY,
                    format!("no warning has the code `{}`", code.escape_debug()),
                )
                .with_hint(hint),
            );
        }
        codes.into_iter().map(|(_, code)| code).collect()
    }
}

/// It never repeats the file's text, since a hint is shown even for a file that is not quoted.
fn hint_for_unknown(word: &str, known: &[Key]) -> String {
    let is_among = |keys: &[Key]| keys.iter().any(|key| key.name == word);
    let is_in_server = known.iter().any(|key| key.name == "command");
    if is_in_server && is_among(keys::TOP) {
        return "it belongs at the top of the manifest".into();
    }
    if is_in_server && is_among(keys::OAUTH) {
        return "it belongs in the server's `oauth`".into();
    }
    if !is_in_server && is_among(keys::SERVER) && !["title", "description"].contains(&word) {
        return "it belongs directly in a server".into();
    }
    match nearest_key(word, known) {
        Some(key) => format!("did you mean `{key}`?"),
        None if is_in_server => {
            "a key for one client goes under `extra`, and a comment's key starts with `x-`".into()
        }
        None => "remove it, or start it with `x-` to keep it as a comment".into(),
    }
}

/// The ways in which people put a comment into strict JSON.
pub(super) fn is_comment(key: &str) -> bool {
    has_comment_sign(key) || key.starts_with("x-")
}

/// As [`is_comment`], for a place where keys are names, since those often start with `x-`.
pub(super) fn has_comment_sign(key: &str) -> bool {
    key.starts_with(['_', '$']) || key.starts_with("//")
}

/// `null` is left out, since TOML has none.
pub(super) fn to_value(node: &Node<'_>) -> Option<Value> {
    Some(match node {
        Node::StringLit(text) => text.value.as_ref().into(),
        Node::NumberLit(number) => Value::Number(number.value.parse().ok()?),
        Node::BooleanLit(boolean) => boolean.value.into(),
        Node::Array(array) => array.elements.iter().filter_map(to_value).collect(),
        Node::Object(object) => Members(&object.properties)
            .iter()
            .filter_map(|m| Some((m.key, to_value(m.node)?)))
            .collect(),
        Node::NullKeyword(_) => return None,
    })
}

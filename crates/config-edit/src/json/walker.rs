//! The JSON grammar: checks a text, and notes where the parts that matter are.

use std::borrow::Cow;
use std::num::NonZeroUsize;

use serde_json::{Map, Value};

use super::collection::{Collection, Item};
use super::lexer::{Lexer, Token};
use super::string;
use crate::error::MAX_DEPTH;
use crate::{Error, Layout};

pub(super) struct Walker<'a> {
    lexer: Lexer<'a>,
    layout: Layout<'a>,
    depth: usize,
    saw_trailing_comma: bool,
    /// The keys of the open objects in the current entry. Sharing one stack spares allocations.
    keys: Vec<(Cow<'a, str>, usize)>,
    /// A repeated key in the current slot, which is an error if the slot turns out to have a name.
    duplicate: Option<Error>,
}

/// The beginning of a member or element, up to the first token of its value.
struct Head<'a> {
    raw_key: Option<&'a str>,
    start: usize,
    token: Token,
}

/// How far an open collection has been read.
struct Cursor {
    closer: Token,
    is_first: bool,
    /// The comma after the previous item.
    comma: Option<NonZeroUsize>,
}

impl<'a> Walker<'a> {
    pub(super) fn new(text: &'a str, offset: usize, layout: Layout<'a>) -> Self {
        Self {
            lexer: Lexer::new(text, offset),
            layout,
            depth: 0,
            saw_trailing_comma: false,
            keys: Vec::new(),
            duplicate: None,
        }
    }

    pub(super) fn saw_comment(&self) -> bool {
        self.lexer.saw_comment
    }

    pub(super) fn saw_trailing_comma(&self) -> bool {
        self.saw_trailing_comma
    }

    /// Checks the whole text, and returns the collections on the path, outermost first.
    pub(super) fn document(&mut self) -> Result<Vec<Collection<'a>>, Error> {
        let mut levels = Vec::new();
        let token = self.lexer.next()?;
        if token != Token::End {
            self.level(token, &mut levels)?;
            if self.lexer.next()? != Token::End {
                return Err(Error::syntax("expected the end of the file", self.lexer.start));
            }
        }
        levels.reverse();
        Ok(levels)
    }

    /// Indexes the next value, if it is an object.
    pub(super) fn object(&mut self) -> Result<Option<Collection<'a>>, Error> {
        let token = self.lexer.next()?;
        if token != Token::OpenBrace {
            return Ok(None);
        }
        let object = self.index(token, |walker, head| {
            walker.skip(head.token, false)?;
            Ok(walker.key(head))
        });
        object.map(Some)
    }

    /// Builds the next value.
    pub(super) fn value(&mut self) -> Result<Value, Error> {
        let token = self.lexer.next()?;
        self.build(token)
    }

    /// Whether the next value is `wanted`, with its keys in the same order.
    pub(super) fn next_is(&mut self, wanted: &Value) -> Result<bool, Error> {
        let token = self.lexer.next()?;
        self.compare(token, wanted)
    }

    fn compare(&mut self, token: Token, wanted: &Value) -> Result<bool, Error> {
        match (token, wanted) {
            (Token::String, Value::String(text)) => Ok(self.string() == text.as_str()),
            (Token::OpenBracket, Value::Array(elements)) => {
                self.compare_items(token, elements.iter().map(|element| (None, element)))
            }
            (Token::OpenBrace, Value::Object(members)) => {
                let members = members.iter().map(|(key, value)| (Some(key.as_str()), value));
                self.compare_items(token, members)
            }
            _ => Ok(self.build(token)? == *wanted),
        }
    }

    fn compare_items<'v>(
        &mut self,
        opener: Token,
        wanted: impl Iterator<Item = (Option<&'v str>, &'v Value)>,
    ) -> Result<bool, Error> {
        let mut cursor = self.enter(opener)?;
        for (key, value) in wanted {
            let Some(head) = self.advance(&mut cursor)? else { return Ok(false) };
            if self.key(&head).as_deref() != key || !self.compare(head.token, value)? {
                return Ok(false);
            }
        }
        Ok(self.advance(&mut cursor)?.is_none())
    }

    fn level(&mut self, token: Token, levels: &mut Vec<Collection<'a>>) -> Result<(), Error> {
        let (depth, start) = (self.depth, self.lexer.start);
        let next_key = self.layout.path.get(depth).copied();
        let (opener, expected) = match (next_key, self.layout.key_field) {
            (None, Some(_)) => (Token::OpenBracket, "an array"),
            _ => (Token::OpenBrace, "an object"),
        };
        if token != opener {
            self.skip(token, false)?;
            return Err(Error::wrong_type(&self.layout.describe(depth), expected).at(start));
        }
        let level = self.index(token, |walker, head| {
            let Some(next_key) = next_key else { return walker.slot(head) };
            let key = walker.key(head);
            if key.as_deref() != Some(next_key) {
                walker.skip(head.token, false)?;
            } else if levels.is_empty() {
                walker.level(head.token, levels)?;
            } else {
                return Err(Error::duplicate(next_key, head.start));
            }
            Ok(key)
        })?;
        levels.push(level);
        Ok(())
    }

    /// Checks a child of the container, and returns its name.
    fn slot(&mut self, head: &Head<'a>) -> Result<Option<Cow<'a, str>>, Error> {
        let name = if self.layout.key_field.is_some() && head.token == Token::OpenBrace {
            self.skip_object_once_each(self.layout.key_field)?
        } else {
            self.skip(head.token, true)?;
            self.key(head)
        };
        match self.duplicate.take() {
            Some(error) if name.is_some() => Err(error),
            _ => Ok(name),
        }
    }

    /// Records the items of a collection. `visit` consumes each value and names the item.
    fn index(
        &mut self,
        opener: Token,
        mut visit: impl FnMut(&mut Self, &Head<'a>) -> Result<Option<Cow<'a, str>>, Error>,
    ) -> Result<Collection<'a>, Error> {
        let open = self.lexer.start;
        let mut cursor = self.enter(opener)?;
        let mut items: Vec<Item<'a>> = Vec::new();
        loop {
            let head = self.advance(&mut cursor)?;
            if let Some(previous) = items.last_mut() {
                previous.comma = cursor.comma;
            }
            let Some(head) = head else {
                return Ok(Collection { open, close: self.lexer.start, items });
            };
            let value_start = self.lexer.start;
            let name = visit(self, &head)?;
            items.push(Item {
                name,
                start: head.start,
                value_start,
                end: self.lexer.end,
                comma: None,
            });
        }
    }

    fn skip(&mut self, token: Token, find_duplicates: bool) -> Result<(), Error> {
        match token {
            Token::String | Token::Number | Token::Boolean(_) | Token::Null => Ok(()),
            Token::OpenBrace if find_duplicates => self.skip_object_once_each(None).map(drop),
            Token::OpenBrace | Token::OpenBracket => {
                let mut cursor = self.enter(token)?;
                while let Some(head) = self.advance(&mut cursor)? {
                    self.skip(head.token, find_duplicates)?;
                }
                Ok(())
            }
            _ => Err(self.expected("a value", token)),
        }
    }

    /// Skips an object whose keys should occur once each, and returns its string `field`.
    fn skip_object_once_each(
        &mut self,
        field: Option<&str>,
    ) -> Result<Option<Cow<'a, str>>, Error> {
        let outer_keys = self.keys.len();
        let mut found = None;
        let mut cursor = self.enter(Token::OpenBrace)?;
        while let Some(head) = self.advance(&mut cursor)? {
            let key = self.key(&head).unwrap_or_default();
            if head.token == Token::String && field == Some(&key) {
                found = Some(self.string());
            }
            self.keys.push((key, head.start));
            self.skip(head.token, true)?;
        }
        let keys = self.keys.get_mut(outer_keys..).unwrap_or_default();
        keys.sort_unstable();
        if let Some([_, (key, offset)]) =
            keys.array_windows().find(|[left, right]| left.0 == right.0)
        {
            self.duplicate.get_or_insert_with(|| Error::duplicate(key, *offset));
        }
        self.keys.truncate(outer_keys);
        Ok(found)
    }

    fn build(&mut self, token: Token) -> Result<Value, Error> {
        Ok(match token {
            Token::String => Value::String(self.string().into_owned()),
            Token::Number => number(self.lexer.token_text()),
            Token::Boolean(value) => Value::Bool(value),
            Token::Null => Value::Null,
            Token::OpenBracket => {
                let (mut cursor, mut elements) = (self.enter(token)?, Vec::new());
                while let Some(head) = self.advance(&mut cursor)? {
                    elements.push(self.build(head.token)?);
                }
                Value::Array(elements)
            }
            Token::OpenBrace => {
                let (mut cursor, mut members) = (self.enter(token)?, Map::new());
                while let Some(head) = self.advance(&mut cursor)? {
                    let key = self.key(&head).unwrap_or_default().into_owned();
                    members.insert(key, self.build(head.token)?);
                }
                Value::Object(members)
            }
            _ => return Err(self.expected("a value", token)),
        })
    }

    fn enter(&mut self, opener: Token) -> Result<Cursor, Error> {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return Err(Error::too_deep().at(self.lexer.start));
        }
        let closer =
            if opener == Token::OpenBrace { Token::CloseBrace } else { Token::CloseBracket };
        Ok(Cursor { closer, is_first: true, comma: None })
    }

    /// Moves to the next item's value, or past the end of the collection.
    fn advance(&mut self, cursor: &mut Cursor) -> Result<Option<Head<'a>>, Error> {
        let is_object = cursor.closer == Token::CloseBrace;
        let mut token = self.lexer.next()?;
        cursor.comma = None;
        if !std::mem::take(&mut cursor.is_first) && token != cursor.closer {
            if token != Token::Comma {
                return Err(
                    self.expected(if is_object { "`,` or `}`" } else { "`,` or `]`" }, token)
                );
            }
            cursor.comma = NonZeroUsize::new(self.lexer.start);
            token = self.lexer.next()?;
        }
        if token == cursor.closer {
            self.saw_trailing_comma |= cursor.comma.is_some();
            self.depth -= 1;
            return Ok(None);
        }
        let start = self.lexer.start;
        if !is_object {
            return Ok(Some(Head { raw_key: None, start, token }));
        }
        if token != Token::String {
            return Err(self.expected("a key in double quotes", token));
        }
        let raw_key = Some(self.lexer.string_content());
        match self.lexer.next()? {
            Token::Colon => Ok(Some(Head { raw_key, start, token: self.lexer.next()? })),
            other => Err(self.expected("`:`", other)),
        }
    }

    fn key(&self, head: &Head<'a>) -> Option<Cow<'a, str>> {
        head.raw_key.map(|raw| string::decode(raw, self.layout.escapes_braces))
    }

    fn string(&self) -> Cow<'a, str> {
        string::decode(self.lexer.string_content(), self.layout.escapes_braces)
    }

    fn expected(&self, what: &str, found: Token) -> Error {
        let ending = if found == Token::End { ", but the file ends" } else { "" };
        Error::syntax(&format!("expected {what}{ending}"), self.lexer.start)
    }
}

/// Floats go through the standard parser, since serde_json's may be off in the last digit.
fn number(text: &str) -> Value {
    (text.parse::<i64>().map(Value::from).ok())
        .or_else(|| text.parse::<u64>().map(Value::from).ok())
        .or_else(|| text.parse::<f64>().ok().filter(|float| float.is_finite()).map(Value::from))
        .unwrap_or_else(|| text.into())
}

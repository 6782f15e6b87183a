//! A document's value, and where the members of the mappings on our path stand.

use std::borrow::Cow;
use std::collections::HashMap;

use saphyr_parser::{Event, Parser, ScalarStyle, StrInput};
use serde_json::{Map, Value};

use crate::error::MAX_DEPTH;
use crate::text::{content_start, slice};
use crate::{Error, ErrorKind, Layout};

/// Aliases of aliases grow exponentially, so what they copy is limited, in bytes of text.
const MAX_ALIASED: usize = 1 << 22;

pub(super) struct Tree {
    pub(super) root: Value,
    /// The root, then the container, as far as they exist.
    pub(super) levels: Vec<Level>,
    pub(super) has_comments: bool,
    /// Where the document ends. What follows a `...` line would be a second one.
    pub(super) end: usize,
}

pub(super) struct Level {
    pub(super) members: Vec<Member>,
    /// Where it starts, if it is written with braces or a tag, as `null` or as an alias.
    pub(super) inline: Option<usize>,
}

pub(super) struct Member {
    pub(super) name: Cow<'static, str>,
    pub(super) start: usize,
    /// Where the next thing that is no part of it starts.
    pub(super) next: usize,
    /// Where its last scalar that is not empty ends, in any style.
    pub(super) scalar_end: usize,
    /// Where its last scalar ends, if that is a `|` or `>` block, in which blank lines are text.
    pub(super) block_end: Option<usize>,
    /// Whether it is written `key:`, and not after a `?` or as a collection.
    pub(super) is_simple: bool,
}

impl Tree {
    pub(super) fn parse(text: &str, layout: Layout<'_>) -> Result<Self, Error> {
        let start = content_start(text);
        // YAML forbids these, though this parser does not, and lines are found by `\n`.
        let is_control = |c: char| c.is_ascii_control() && !matches!(c, '\t' | '\n');
        if let Some((at, _)) =
            text.match_indices(is_control).find(|(at, _)| !slice(text, *at..).starts_with("\r\n"))
        {
            return Err(Error::syntax(
                "there is a control character or a lone carriage return",
                at,
            ));
        }
        let mut reader = Reader {
            text,
            layout,
            parser: Parser::new_from_str(slice(text, start..)),
            cursor: (0, start),
            scalar_end: start,
            anchors: HashMap::new(),
            aliased: 0,
            levels: Vec::new(),
            has_comments: false,
            block_end: None,
        };
        let (mut root, mut end) = (None, text.len());
        loop {
            match reader.next()? {
                (Event::StreamEnd, _) => break,
                (Event::DocumentStart(_), at) if root.is_some() => {
                    return Err(Error::syntax("there is more than one document", at));
                }
                (Event::DocumentEnd, at) => end = at,
                (Event::StreamStart | Event::DocumentStart(_), _) => {}
                first => root = Some(reader.value(first, 0, true)?),
            }
        }
        reader.levels.reverse();
        let has_comments = reader.has_comments || slice(text, reader.scalar_end..).contains('#');
        Ok(Self { root: root.unwrap_or_default(), levels: reader.levels, has_comments, end })
    }
}

struct Reader<'a> {
    text: &'a str,
    layout: Layout<'a>,
    parser: Parser<'a, StrInput<'a>>,
    /// The parser counts characters. This is the last place asked for, in characters and in bytes.
    cursor: (usize, usize),
    scalar_end: usize,
    /// Each with the bytes of text that a copy of it stands for.
    anchors: HashMap<usize, (Value, usize)>,
    aliased: usize,
    levels: Vec<Level>,
    has_comments: bool,
    block_end: Option<usize>,
}

impl<'a> Reader<'a> {
    fn offset(&mut self, index: usize) -> usize {
        let (known, byte) = self.cursor;
        let width = |c: char| c.len_utf8();
        let offset = match index.checked_sub(known) {
            Some(ahead) => {
                byte + slice(self.text, byte..).chars().take(ahead).map(width).sum::<usize>()
            }
            None => {
                byte - slice(self.text, ..byte)
                    .chars()
                    .rev()
                    .take(known - index)
                    .map(width)
                    .sum::<usize>()
            }
        };
        if offset < self.text.len() {
            self.cursor = (index, offset);
        }
        offset
    }

    fn next(&mut self) -> Result<(Event<'a>, usize), Error> {
        match self.parser.next_event() {
            None => Ok((Event::StreamEnd, self.text.len())),
            Some(Err(error)) if error.info().contains("recursion") => {
                Err(Error::too_deep().at(self.offset(error.marker().index())))
            }
            Some(Err(error)) => {
                Err(Error::syntax(error.info(), self.offset(error.marker().index())))
            }
            Some(Ok((event, span))) => {
                let at = self.offset(span.start.index());
                if let Event::Scalar(_, style, ..) = &event {
                    let is_block = matches!(style, ScalarStyle::Literal | ScalarStyle::Folded);
                    self.block_end = is_block.then(|| self.offset(span.end.index()));
                }
                if matches!(&event, Event::Scalar(text, ..) if !text.is_empty()) {
                    self.has_comments |= slice(self.text, self.scalar_end..at).contains('#');
                    self.scalar_end = self.offset(span.end.index());
                }
                Ok((event, at))
            }
        }
    }

    fn value(
        &mut self,
        (event, at): (Event<'a>, usize),
        depth: usize,
        is_on_path: bool,
    ) -> Result<Value, Error> {
        if depth > MAX_DEPTH {
            return Err(Error::too_deep().at(at));
        }
        let aliased_before = self.aliased;
        let mut level = Level { members: Vec::new(), inline: Some(at) };
        let (value, anchor) = match event {
            Event::Scalar(text, ScalarStyle::Plain, anchor, None) => {
                let is_absent = text.is_empty() || !slice(self.text, at..).starts_with(&*text);
                if is_absent && anchor == 0 {
                    level.inline = None;
                }
                (plain(&text), anchor)
            }
            Event::Scalar(text, _, anchor, _) => (text.into(), anchor),
            Event::Alias(anchor) => (self.alias(anchor, depth, at)?, 0),
            Event::SequenceStart(anchor, _) => {
                let mut items = Vec::new();
                while let Some(item) =
                    Some(self.next()?).filter(|(event, _)| *event != Event::SequenceEnd)
                {
                    items.push(self.value(item, depth + 1, false)?);
                }
                (items.into(), anchor)
            }
            Event::MappingStart(anchor, tag) => {
                let members = self.mapping(depth, is_on_path.then_some(&mut level.members))?;
                let has_braces = members.is_empty() || slice(self.text, at..).starts_with('{');
                if !has_braces && tag.is_none() {
                    level.inline = None;
                }
                (members.into(), anchor)
            }
            _ => return Err(Error::syntax("a value is missing", at)),
        };
        if anchor > 0 {
            let size = self.cursor.1.saturating_sub(at) + self.aliased - aliased_before + 1;
            self.spend(size, at)?;
            self.anchors.insert(anchor, (value.clone(), size));
        }
        if is_on_path {
            if !value.is_object() && !value.is_null() {
                return Err(Error::wrong_type(&self.layout.describe(depth), "a mapping").at(at));
            }
            self.levels.push(level);
        }
        Ok(value)
    }

    fn spend(&mut self, size: usize, at: usize) -> Result<(), Error> {
        self.aliased += size;
        if self.aliased > MAX_ALIASED {
            return Err(Error::new(
                ErrorKind::Unsupported,
                "its aliases stand for more than the limit of 4 MiB",
            )
            .at(at));
        }
        Ok(())
    }

    fn alias(&mut self, anchor: usize, depth: usize, at: usize) -> Result<Value, Error> {
        let (value, size) = self
            .anchors
            .get(&anchor)
            .cloned()
            .ok_or_else(|| Error::syntax("an alias stands inside its own anchor", at))?;
        self.spend(size, at)?;
        if crate::value::is_too_deep(&value, depth) {
            Err(Error::too_deep().at(at))
        } else {
            Ok(value)
        }
    }

    fn mapping(
        &mut self,
        depth: usize,
        mut places: Option<&mut Vec<Member>>,
    ) -> Result<Map<String, Value>, Error> {
        let mut members = Map::new();
        loop {
            let (scalar_end, block_end) = (self.scalar_end, self.block_end);
            let (event, at) = self.next()?;
            if let Some(last) = places.as_mut().and_then(|places| places.last_mut()) {
                last.next = at;
                last.scalar_end = scalar_end;
                last.block_end = block_end;
            }
            let key_end = match &event {
                Event::Scalar(key, ScalarStyle::SingleQuoted | ScalarStyle::DoubleQuoted, ..)
                    if key.is_empty() =>
                {
                    Some(at + "''".len())
                }
                Event::Scalar(key, ..) if !key.is_empty() && self.block_end.is_none() => {
                    Some(self.scalar_end)
                }
                _ => None,
            };
            let is_simple = key_end.is_some_and(|end| {
                slice(self.text, end..).trim_start_matches([' ', '\t']).starts_with(':')
            });
            let key = match event {
                Event::MappingEnd => break,
                Event::Scalar(key, _, 0, _) => key.into_owned(),
                other => self
                    .value((other, at), depth + 1, false)
                    .map(|key| key.as_str().map_or_else(|| key.to_string(), str::to_owned))?,
            };
            let leads_on = places.is_some() && self.layout.path.get(depth) == Some(&key.as_str());
            let first = self.next()?;
            let value = self.value(first, depth + 1, leads_on)?;
            if members.insert(key.clone(), value).is_some() {
                return Err(Error::duplicate(&key, at));
            }
            places.iter_mut().for_each(|places| {
                places.push(Member {
                    name: key.clone().into(),
                    start: at,
                    next: at,
                    scalar_end: at,
                    block_end: None,
                    is_simple,
                })
            });
        }
        if places.is_none()
            && let Some(merged) = members.shift_remove("<<")
        {
            let bases = if let Value::Array(bases) = merged { bases } else { vec![merged] };
            for (key, value) in bases.iter().filter_map(Value::as_object).flatten() {
                members.entry(key).or_insert_with(|| value.clone());
            }
        }
        Ok(members)
    }
}

/// A number that would not print as it is written stays text, since it may be an argument.
fn plain(text: &str) -> Value {
    match text {
        "" | "~" | "null" | "Null" | "NULL" => Value::Null,
        "true" | "True" | "TRUE" => true.into(),
        "false" | "False" | "FALSE" => false.into(),
        _ => text
            .parse::<serde_json::Number>()
            .ok()
            .filter(|number| number.to_string() == text)
            .map_or_else(|| text.into(), Value::Number),
    }
}

//! Reads a launcher script back. Anything outside the writer's few forms is not a launcher.

use std::collections::HashMap;

use mcp_env_translate::{Part, Template};
use mcp_model::Stdio;
use mcp_model::pin::Runtime;

use super::write::is_plain;
use super::{
    Anchor, EXTEND_PATH, FIND_RUNTIME, IN_RUNTIME, NOT_INSTALLED, OLD_FIND_RUNTIME, anchor,
};

const MAX_DEPTH: usize = 128;

/// What the script starts, and with which variables and folder.
pub(crate) fn read(script: &str) -> Option<Stdio> {
    let mut reader = Reader { rest: script, texts: HashMap::new() };
    // The statements come in the order in which `write` makes them. Those that find the root and
    // resolve aliases say nothing about the server, and are skipped.
    if reader.eat("_root=$(") {
        reader.skip_past("pwd -P); ")?;
    }
    reader.eat("_root=\"$0\"; ");
    while reader.eat("[ \"${MCPSYNC_") {
        reader.skip_past("; ")?;
    }
    let finds_runtime =
        |text: &str| text.starts_with(FIND_RUNTIME) || text.starts_with(OLD_FIND_RUNTIME);
    while reader.rest.starts_with('_') && !finds_runtime(reader.rest) {
        let name = reader.skip_past("=")?;
        let value = reader.word()?;
        if let Some(text) = value.as_literal() {
            reader.texts.insert(name, text.to_owned());
        }
        reader.expect("; ")?;
    }
    let mut stdio = Stdio::default();
    if reader.eat(FIND_RUNTIME) || reader.eat(OLD_FIND_RUNTIME) {
        let folder: Vec<_> = reader.skip_past("\"; ")?.split('/').take(3).collect();
        stdio.runtime = Some(Runtime::parse(&folder.join("/"))?);
        reader.skip_past(NOT_INSTALLED)?;
        reader.expect("; ")?;
    }
    while reader.eat("cd -P ") || reader.eat("CDPATH= cd -P -- ") {
        let cwd = reader.word()?;
        let starts_at_root = cwd.parts().next() == Some(&Part::WorkspaceFolder);
        stdio.cwd = Some(match anchor(&cwd) {
            Anchor::Root(relative) if starts_at_root => relative,
            // The writer never leaves a path relative to wherever the client happens to start.
            Anchor::Root(_) => return None,
            _ => cwd,
        });
        reader.eat(" >&2");
        reader.expect(" || exit; ")?;
    }
    let mut words = if reader.eat("set -- ") { reader.words()? } else { Vec::new() };
    if !reader.rest.starts_with(EXTEND_PATH) && reader.eat("export ") {
        stdio.env = reader.words()?.iter().map(split_assignment).collect::<Option<_>>()?;
    }
    reader.eat(&format!("{EXTEND_PATH}; "));
    reader.expect("exec ")?;
    let through_env = reader.eat("env -- ");
    // `"$@"` stands for the words that `set --` saved.
    if !words.is_empty()
        && let Some(before) = reader.rest.strip_suffix("\"$@\"")
    {
        reader.rest = before.trim_end();
    }
    words.splice(..0, reader.words()?);
    if !reader.rest.is_empty() {
        return None;
    }
    let mut words = words.into_iter().peekable();
    if through_env {
        while let Some(pair) = words.peek().and_then(split_assignment) {
            stdio.env.push(pair);
            words.next();
        }
    }
    stdio.command = words.next()?;
    stdio.args = words.collect();
    Some(stdio)
}

/// The text of one shell word that refers to no variable.
pub(crate) fn unquote(word: &str) -> Option<String> {
    let mut reader = Reader { rest: word, texts: HashMap::new() };
    let text = reader.word()?.as_literal()?.to_owned();
    if reader.rest.is_empty() { Some(text) } else { None }
}

fn split_assignment(word: &Template) -> Option<(String, Template)> {
    let mut parts = word.parts();
    let Part::Literal(start) = parts.next()? else { return None };
    let (key, value) = start.split_once('=')?;
    Some((
        key.to_owned(),
        std::iter::once(Part::Literal(value.to_owned())).chain(parts.cloned()).collect(),
    ))
}

struct Reader<'a> {
    rest: &'a str,
    /// The script's own variables that hold literal text.
    texts: HashMap<&'a str, String>,
}

impl<'a> Reader<'a> {
    /// Skips `start` if the rest begins with it, and says whether it did.
    fn eat(&mut self, start: &str) -> bool {
        let Some(rest) = self.rest.strip_prefix(start) else { return false };
        self.rest = rest;
        true
    }

    fn expect(&mut self, start: &str) -> Option<()> {
        self.eat(start).then_some(())
    }

    /// Returns the text before `end`, and goes on after it.
    fn skip_past(&mut self, end: &str) -> Option<&'a str> {
        let (before, after) = self.rest.split_once(end)?;
        self.rest = after;
        Some(before)
    }

    fn take_while(&mut self, test: impl Fn(char) -> bool) -> &'a str {
        let (taken, rest) =
            self.rest.split_at(self.rest.find(|c| !test(c)).unwrap_or(self.rest.len()));
        self.rest = rest;
        taken
    }

    /// The words up to the end of the statement.
    fn words(&mut self) -> Option<Vec<Template>> {
        let mut words = Vec::new();
        while !self.rest.is_empty() && !self.eat("; ") {
            self.eat(IN_RUNTIME);
            words.push(self.word()?);
            self.eat(" ");
        }
        Some(words)
    }

    fn word(&mut self) -> Option<Template> {
        let start = self.rest.len();
        let mut parts = Vec::new();
        loop {
            if self.eat("'") {
                parts.push(Part::Literal(self.skip_past("'")?.to_owned()));
            } else if self.eat("\\'") {
                parts.push(Part::Literal("'".into()));
            } else if self.eat("\"") {
                parts.extend(self.quoted("\"", 0)?);
            } else if self.rest.starts_with(is_plain) {
                parts.push(Part::Literal(self.take_while(is_plain).to_owned()));
            } else {
                return (self.rest.len() < start).then(|| parts.into_iter().collect());
            }
        }
    }

    fn quoted(&mut self, end: &str, depth: usize) -> Option<Vec<Part>> {
        let mut parts = Vec::new();
        while !self.eat(end) {
            if self.eat("${") {
                parts.push(self.reference(depth)?);
                continue;
            }
            let text = self.take_while(|c| !"$\"\\`}".contains(c));
            if text.is_empty() {
                return None;
            }
            parts.push(Part::Literal(text.to_owned()));
        }
        Some(parts)
    }

    /// What follows a `${`, up to and including its `}`.
    fn reference(&mut self, depth: usize) -> Option<Part> {
        let written = self.take_while(|c| c.is_ascii_alphanumeric() || c == '_');
        // The writer names a copy of `NAME` like `_1_NAME`.
        let name = match written.strip_prefix('_').and_then(|rest| rest.split_once('_')) {
            Some((number, original)) if number.parse::<u32>().is_ok() => original.to_owned(),
            _ => written.to_owned(),
        };
        if !mcp_env_translate::is_variable_name(&name) {
            None
        } else if self.eat("-}") {
            match self.texts.get(written) {
                Some(text) => Some(Part::Literal(text.clone())),
                None => Some(Part::VariableOr(name, Box::default())),
            }
        } else if self.eat(":=") && depth < MAX_DEPTH {
            Some(Part::VariableOr(
                name,
                Box::new(self.quoted("}", depth + 1)?.into_iter().collect()),
            ))
        } else if self.eat("?") || self.eat(":?") {
            self.skip_past("}")?;
            Some(if name == "_root" { Part::WorkspaceFolder } else { Part::Variable(name) })
        } else {
            None
        }
    }
}

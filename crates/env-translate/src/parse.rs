//! Reads the manifest's spelling, in linear time.

use crate::client_only::{ClientOnly, Parsed};
use crate::template::leading_name;
use crate::{Lint, LintKind, Part, Template, is_variable_name};

const MAX_DEPTH: usize = 128;

impl Template {
    /// Parses `text`. This cannot fail: what is no placeholder is literal text.
    pub fn parse(text: &str) -> Self {
        Self::parse_with_lints(text).0
    }

    /// Parses `text`, and reports what looks like a placeholder but is none.
    ///
    /// ```
    /// use mcp_env_translate::{LintKind, Template};
    ///
    /// let (template, lints) = Template::parse_with_lints("a ${TOKEN");
    /// assert_eq!(template.as_literal(), Some("a ${TOKEN"));
    /// assert_eq!((lints[0].kind(), lints[0].span()), (LintKind::Unclosed, 2..4));
    /// ```
    pub fn parse_with_lints(text: &str) -> (Self, Vec<Lint>) {
        let mut parser = Parser::new(text, Vec::new());
        parser.run();
        if !parser.open.is_empty() {
            // Only the end shows that a default is unclosed. Those that did close lie wholly inside
            // the ones that did not, so one more pass, with the latter as text, is enough.
            let mut refused: Vec<Lint> =
                parser.lints.into_iter().filter(|l| l.kind == LintKind::TooDeep).collect();
            refused.extend(
                parser.open.iter().map(|open| Lint {
                    kind: LintKind::Unclosed,
                    span: open.start..open.start + 2,
                }),
            );
            refused.sort_by_key(|lint| std::cmp::Reverse(lint.span.start));
            parser = Parser::new(text, refused);
            parser.run();
        }
        if text.strip_prefix('$').is_some_and(is_variable_name) {
            parser.lints.push(Lint { kind: LintKind::BareVariable, span: 0..text.len() });
        }
        (parser.current, parser.lints)
    }
}

impl From<&str> for Template {
    fn from(text: &str) -> Self {
        Self::parse(text)
    }
}

/// A `${NAME:-` whose default is being read.
struct OpenDefault<'a> {
    name: &'a str,
    start: usize,
    closer: char,
    outer: Template,
}

struct Parser<'a> {
    text: &'a str,
    at: usize,
    current: Template,
    open: Vec<OpenDefault<'a>>,
    lints: Vec<Lint>,
    /// The openers that an earlier pass found unclosed or too deep. They are read as text, and
    /// are sorted so that the next one is at the end.
    refused: Vec<Lint>,
    /// An `${only:…` was never closed. Not looking for the end of later ones keeps the time linear.
    has_unclosed_expression: bool,
}

impl<'a> Parser<'a> {
    fn new(text: &'a str, refused: Vec<Lint>) -> Self {
        Self {
            text,
            at: 0,
            current: Template::default(),
            open: Vec::new(),
            lints: Vec::new(),
            refused,
            has_unclosed_expression: false,
        }
    }

    fn run(&mut self) {
        while self.at < self.text.len() {
            let rest = &self.text[self.at..];
            let closer = self.open.last().map_or('$', |open| open.closer);
            match rest.find(['$', closer]).unwrap_or(rest.len()) {
                0 if rest.starts_with('$') => self.dollars(),
                0 => self.close_default(),
                length => self.take_text(length, length),
            }
        }
    }

    /// Consumes `consumed` bytes, of which the last `kept` are literal text.
    fn take_text(&mut self, consumed: usize, kept: usize) {
        let end = self.at + consumed;
        self.current.push_text(&self.text[end - kept..end], self.at..end);
        self.at = end;
    }

    fn dollars(&mut self) {
        let rest = &self.text[self.at..];
        let run = rest.bytes().take_while(|b| *b == b'$').count();
        let next = rest.as_bytes().get(run);
        let opens = matches!(next, Some(b'{' | b'<'));
        let closes = matches!(next, Some(b'}' | b'>')) && !self.open.is_empty();
        if !opens && !closes {
            return self.take_text(run, run);
        }
        self.take_text(run - run % 2, run / 2);
        match (run % 2 == 1, opens) {
            (true, true) => self.placeholder(),
            (true, false) => self.take_text(2, 1),
            (false, _) => {}
        }
    }

    fn placeholder(&mut self) {
        let start = self.at;
        if let Some(lint) = self.refused.pop_if(|lint| lint.span.start == start) {
            self.lints.push(lint);
            return self.take_text(2, 2);
        }
        let closer = if self.text[start..].starts_with("${") { '}' } else { '>' };
        let body = &self.text[start + 2..];
        if !self.has_unclosed_expression {
            let opener = if closer == '}' { '{' } else { '<' };
            match ClientOnly::parse(body, (opener, closer)) {
                Parsed::Found(expression, length) => {
                    self.at = start + 2 + length;
                    return self.current.push(expression.into(), start..self.at);
                }
                Parsed::Unclosed => {
                    self.has_unclosed_expression = true;
                    return self.refuse(LintKind::Unclosed);
                }
                Parsed::Other => {}
            }
        }
        let unprefixed =
            body.strip_prefix("env:").filter(|rest| !leading_name(rest).is_empty()).unwrap_or(body);
        let name = leading_name(unprefixed);
        if !name.is_empty()
            && let Some(default) = unprefixed[name.len()..].strip_prefix(":-")
        {
            if self.open.len() == MAX_DEPTH {
                return self.refuse(LintKind::TooDeep);
            }
            self.open.push(OpenDefault {
                name,
                start,
                closer,
                outer: std::mem::take(&mut self.current),
            });
            self.at = self.text.len() - default.len();
            return;
        }
        // Stopping at the next `$` keeps a run of openers linear.
        let end = body.find(['$', closer]).filter(|end| body[*end..].starts_with(closer));
        match end.map(|end| (end, simple_placeholder(&body[..end]))) {
            Some((end, Some(part))) => {
                self.at = start + 2 + end + 1;
                self.current.push(part, start..self.at);
            }
            _ if closer == '>' => self.take_text(2, 2),
            Some(_) => self.refuse(LintKind::Unknown),
            None => self.refuse(LintKind::Unclosed),
        }
    }

    fn refuse(&mut self, kind: LintKind) {
        self.lints.push(Lint { kind, span: self.at..self.at + 2 });
        self.take_text(2, 2);
    }

    fn close_default(&mut self) {
        self.at += 1;
        if let Some(open) = self.open.pop() {
            let default = std::mem::replace(&mut self.current, open.outer);
            self.current.push(
                Part::VariableOr(open.name.to_owned(), Box::new(default)),
                open.start..self.at,
            );
        }
    }
}

/// The meaning of a placeholder with no default, from the text between its brackets.
pub(crate) fn simple_placeholder(body: &str) -> Option<Part> {
    match body {
        "workspaceFolder" => Some(Part::WorkspaceFolder),
        "userHome" => Some(Part::UserHome),
        "project:file" => Some(Part::ProjectFile),
        "manifest:dir" => Some(Part::ManifestDir),
        "project:dir" => Some(Part::ProjectDir),
        _ => match body.strip_prefix("input:") {
            Some(id) => {
                let valid = !id.is_empty()
                    && !id.starts_with(['-', '=', '?'])
                    && !id.contains(['{', '}', '<', '>', '$']);
                valid.then(|| Part::Input(id.to_owned()))
            }
            None => {
                let name = body.strip_prefix("env:").unwrap_or(body);
                is_variable_name(name).then(|| Part::Variable(name.to_owned()))
            }
        },
    }
}

//! What a client makes of a field's text.

use std::ops::Range;

use super::{Dialect, Escape, NEVER_SET, OtherBraces, Quirk, Spelling};
use crate::parse::simple_placeholder;
use crate::template::leading_name;
use crate::{Lint, LintKind, Part, Template, is_variable_name};

const COPILOT_LENGTH_LIMIT: usize = 1000;

impl Dialect {
    /// What `text` means to the client. Text that it acts on in a way that no template can say,
    /// such as `{file:path}` or `$(command)`, is kept as a literal and reported;
    /// [`own_expressions`](Self::own_expressions) finds such text whole.
    pub fn read(self, text: &str) -> (Template, Vec<Lint>) {
        if self.leaves_unexpanded(text) {
            return (Template::literal(text), Vec::new());
        }
        let mut reader = Reader::new(self, text);
        reader.run();
        let (template, exact) = match self.quirk {
            Quirk::Twice | Quirk::ThenDotenv => self.second_pass(&reader.template),
            _ => (
                reader.template,
                !self.mistakes_for_variable_name(text) && !self.acts_on_whole(text),
            ),
        };
        if !exact {
            reader.lints.push(Lint { kind: LintKind::ClientSpecific, span: 0..text.len() });
        }
        (template, reader.lints)
    }

    pub(super) fn leaves_unexpanded(self, text: &str) -> bool {
        match self.quirk {
            Quirk::LengthLimit | Quirk::LengthLimitAndWholeName => {
                text.encode_utf16().nth(COPILOT_LENGTH_LIMIT).is_some()
            }
            Quirk::DollarEnvAtStart => !text.starts_with('$'),
            _ => false,
        }
    }

    /// Whether the client gives the text as a whole a meaning that no template can say.
    pub(super) fn acts_on_whole(self, text: &str) -> bool {
        match self.quirk {
            Quirk::BangRunsCommand | Quirk::CommandOrName => text.starts_with('!'),
            Quirk::DollarEnv | Quirk::DollarEnvAtStart => {
                text.starts_with("$env:") || text.contains("\\${")
            }
            _ => false,
        }
    }

    /// Whether `text` starts with a `${NAME}` that the client takes for a variable.
    pub(super) fn starts_with_variable(self, text: &str) -> bool {
        let Some(body) = text.strip_prefix("${") else { return false };
        let name = leading_name(body);
        !name.is_empty() && body[name.len()..].starts_with('}') && self.takes_name(name)
    }

    pub(super) fn takes_name(self, name: &str) -> bool {
        !self.upper_case_only || !name.contains(|c: char| c.is_ascii_lowercase())
    }

    pub(super) fn mistakes_for_variable_name(self, text: &str) -> bool {
        matches!(self.quirk, Quirk::LengthLimitAndWholeName | Quirk::CommandOrName)
            && is_variable_name(text)
            && (text.contains('_') || !text.contains(|c: char| c.is_ascii_lowercase()))
    }

    /// Expands the result of the first pass again, as some clients do. The flag is false if the
    /// client would do something that the template does not say.
    fn second_pass(self, first: &Template) -> (Template, bool) {
        let mut result = Template::default();
        let mut exact = true;
        for (index, segment) in first.segments().iter().enumerate() {
            match segment.part() {
                Part::Literal(text) if self.quirk == Quirk::Twice => {
                    let (again, lints) = Self { quirk: Quirk::None, ..self }.read(text);
                    exact &= lints.is_empty();
                    again.parts().for_each(|part| result.push(part.clone(), segment.span()));
                }
                Part::Literal(text) => {
                    let last = index + 1 == first.segments().len();
                    exact &= text.match_indices('$').all(|(at, _)| {
                        let harmless = text[at + 1..]
                            .chars()
                            .next()
                            .map_or(last, |c| c.is_ascii_digit() || c == ' ');
                        text[..at].ends_with('\\') || (harmless && (at > 0 || index == 0))
                    });
                    result.push_text(&text.replace("\\$", "$"), segment.span());
                }
                part => {
                    if let Part::VariableOr(_, default) = part {
                        exact &= default.as_literal().is_some_and(|text| !text.contains('$'));
                    }
                    result.push(part.clone(), segment.span());
                }
            }
        }
        (result, exact)
    }
}

/// Finds the next `needle`, and remembers the answer so that repeated look-aheads stay linear.
struct Lookahead {
    needle: &'static str,
    found: Option<usize>,
}

impl Lookahead {
    /// The position of the next `needle` from `start` on, or the text's length if there is none.
    fn find_from(&mut self, text: &str, start: usize) -> usize {
        let known = self.found.filter(|found| *found >= start);
        *self.found.insert(known.unwrap_or_else(|| {
            // For so short a needle, `str::find` takes longer to prepare than to search.
            let mut windows = text.as_bytes()[start..].windows(self.needle.len());
            let at = windows.position(|window| window.iter().eq(self.needle.as_bytes()));
            at.map_or(text.len(), |at| start + at)
        }))
    }
}

struct Reader<'a> {
    dialect: Dialect,
    text: &'a str,
    at: usize,
    template: Template,
    lints: Vec<Lint>,
    close: Lookahead,
    default: Lookahead,
    opener: Lookahead,
    /// Clients differ on whether they look inside a `${…}` that they do not know.
    unknown_until: usize,
}

impl<'a> Reader<'a> {
    fn new(dialect: Dialect, text: &'a str) -> Self {
        let [close, default, opener] =
            ["}", ":-", "${"].map(|needle| Lookahead { needle, found: None });
        let template = Template::default();
        Self {
            dialect,
            text,
            at: 0,
            template,
            lints: Vec::new(),
            close,
            default,
            opener,
            unknown_until: 0,
        }
    }

    fn run(&mut self) {
        let special: &[char] = match (self.dialect.variable, self.dialect.quirk) {
            (Spelling::NoDollar, _) => &['{'],
            (_, Quirk::Shell) => &['$', '\\', '`'],
            _ if self.dialect.escape == Escape::Backslash => &['$', '\\'],
            _ => &['$'],
        };
        while self.at < self.text.len() {
            let rest = &self.text[self.at..];
            if self.starts_with_escape(rest) {
                self.at += 1;
                self.take_text(1);
                continue;
            }
            match (rest.find(special).unwrap_or(rest.len()), rest.as_bytes()) {
                (0, [b'$', b'{', ..]) => self.read_dollar_braces(),
                (0, [b'$', ..]) => self.read_bare_variable(),
                (0, [b'{', ..]) => self.read_plain_braces(),
                (0, _) if self.dialect.quirk != Quirk::Shell => self.take_text(1),
                (0, [b'\\', b'$' | b'\\' | b'`', ..]) => {
                    self.at += 1;
                    self.take_text(1);
                }
                (0, [b'`', ..] | [b'\\', b'\n', ..]) => self.take_text_with_lint(1),
                (length, _) => self.take_text(length.max(1)),
            }
        }
    }

    /// Whether the first character of `rest` only says that the second one is text.
    fn starts_with_escape(&self, rest: &str) -> bool {
        match (self.dialect.escape, rest.as_bytes()) {
            (Escape::Doubled, [b'$', b'$', ..]) | (Escape::Backslash, [b'\\', b'$', b'{', ..]) => {
                true
            }
            (Escape::Doubled, [b'$', b'!', ..]) => self.dialect.quirk == Quirk::BangRunsCommand,
            (Escape::DoubledBeforeVariable, [b'$', ..]) => {
                self.dialect.starts_with_variable(&rest[1..])
            }
            _ => false,
        }
    }

    fn take_text(&mut self, length: usize) {
        self.template.push_text(&self.text[self.at..self.at + length], self.at..self.at + length);
        self.at += length;
    }

    fn lint(&mut self, span: Range<usize>) {
        self.lints.push(Lint { kind: LintKind::ClientSpecific, span });
    }

    fn take_text_with_lint(&mut self, length: usize) {
        self.lint(self.at..self.at + length);
        self.take_text(length);
    }

    fn take_part(&mut self, part: Part, end: usize) {
        if self.at < self.unknown_until || self.dialect.quirk == Quirk::Refused {
            self.lint(self.at..end);
        }
        self.template.push(part, self.at..end);
        self.at = end;
    }

    fn read_bare_variable(&mut self) {
        let after = &self.text[self.at + 1..];
        let name = if self.dialect.bare { leading_name(after) } else { "" };
        if !name.is_empty() {
            self.take_part(Part::Variable(name.to_owned()), self.at + 1 + name.len());
        } else if self.dialect.quirk == Quirk::Shell {
            self.take_text_with_lint(1);
        } else {
            self.take_text(1);
        }
    }

    fn read_plain_braces(&mut self) {
        let rest = &self.text[self.at..];
        match rest.strip_prefix("{env:").map(|body| (body, leading_name(body))) {
            Some((body, name))
                if self.dialect.quirk != Quirk::Refused
                    && !name.is_empty()
                    && body[name.len()..].starts_with('}') =>
            {
                self.take_part(
                    Part::Variable(name.to_owned()),
                    self.at + "{env:}".len() + name.len(),
                );
            }
            Some(_) => self.take_text_with_lint(1),
            None if rest.starts_with("{file:") => self.take_text_with_lint(1),
            None => self.take_text(1),
        }
    }

    fn read_dollar_braces(&mut self) {
        let start = self.at + 2;
        let end = self.close.find_from(self.text, start);
        let closed = end < self.text.len();
        let nested = self.opener.find_from(self.text, start) < end;
        let body = &self.text[start..end];
        let word = leading_name(body);
        let after_word = &body[word.len()..];

        if closed
            && self.dialect.defaults
            && !word.is_empty()
            && let Some(text) = after_word.strip_prefix(":-")
        {
            if nested
                || (self.dialect.quirk == Quirk::Shell
                    && text.contains(['$', '\\', '`', '"', '\'', '~']))
            {
                self.lint(self.at..end + 1);
            }
            let part = match word {
                NEVER_SET => Part::Literal(text.to_owned()),
                _ => Part::VariableOr(word.to_owned(), Box::new(Template::literal(text))),
            };
            return self.take_part(part, end + 1);
        }
        if closed
            && !nested
            && let Some(part) = self.supported_placeholder(body)
        {
            return self.take_part(part, end + 1);
        }
        let shell_form = after_word.starts_with(['-', '?', '%'])
            || [":=", ":?"].iter().any(|op| after_word.starts_with(op));
        let doubtful = match self.dialect.other_braces {
            OtherBraces::Kept => {
                // `${workspaceFolder}` is a variable's name to such a client, though nobody means it so.
                let name = self.dialect.variable == Spelling::Braces
                    && !word.is_empty()
                    && self.dialect.takes_name(word)
                    && after_word.is_empty();
                closed
                    && (name
                        || (self.dialect.defaults
                            && self.default.find_from(self.text, start) < end))
            }
            OtherBraces::MayExpandWords => {
                closed
                    && (!shell_form
                        || ["env", "input", "config", "command", "file"].contains(&word))
            }
            OtherBraces::MayExpandAll => true,
        };
        self.unknown_until = end;
        if doubtful { self.take_text_with_lint(2) } else { self.take_text(2) }
    }

    fn supported_placeholder(&self, body: &str) -> Option<Part> {
        let dialect = self.dialect;
        match simple_placeholder(body)? {
            Part::WorkspaceFolder if dialect.workspace_folder => Some(Part::WorkspaceFolder),
            Part::UserHome if dialect.user_home => Some(Part::UserHome),
            input @ Part::Input(_) if dialect.inputs => Some(input),
            Part::Variable(name) if dialect.takes_name(&name) => {
                let spelling =
                    if body.starts_with("env:") { Spelling::EnvColon } else { Spelling::Braces };
                (spelling == dialect.variable || dialect.also_env_colon)
                    .then_some(Part::Variable(name))
            }
            _ => None,
        }
    }
}

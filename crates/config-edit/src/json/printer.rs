//! New JSON text, in the style of the file that it is for.

use serde_json::Value;

use super::{JsonFile, string};
use crate::Layout;
use crate::text::{indent_before, line_ending, slice};

#[derive(Clone, Copy)]
pub(super) struct Style<'a> {
    pub(super) newline: &'static str,
    /// One level of indentation.
    pub(super) step: &'a str,
    /// What follows a colon, or a comma within a line.
    pub(super) space: &'static str,
    pub(super) trailing_commas: bool,
    /// The file has content, and all of it is on one line.
    pub(super) one_line: bool,
    escapes_braces: bool,
}

pub(crate) fn print(layout: Layout<'_>, name: &str, value: &Value) -> String {
    let mut out = String::new();
    let key = layout.key_field.is_none().then_some(name);
    Style::fresh(layout).item(&mut out, key, value, Some(""));
    out + "\n"
}

impl<'a> Style<'a> {
    fn fresh(layout: Layout<'_>) -> Self {
        Self {
            newline: "\n",
            step: "  ",
            space: " ",
            trailing_commas: false,
            one_line: false,
            escapes_braces: layout.escapes_braces,
        }
    }

    pub(super) fn of(file: &JsonFile<'a>) -> Self {
        let text = file.text;
        let mut style = Self { newline: line_ending(text), ..Self::fresh(file.layout) };
        let Some(root) = file.levels.first() else { return style };
        let Some(first) = root.items.first() else { return style };
        let margin = indent_before(text, root.open).unwrap_or_default();
        let mut indents = (file.levels.iter().flat_map(|level| &level.items))
            .filter_map(|item| indent_before(text, item.start)?.strip_prefix(margin));
        style.step = indents.find(|indent| !indent.is_empty()).unwrap_or(style.step);
        style.one_line = !slice(text, root.open..root.close).contains('\n');
        if style.one_line && !slice(text, first.start..first.value_start).ends_with(' ') {
            style.space = "";
        }
        // A stray comma in someone else's array is no style, so only our own path counts.
        style.trailing_commas = (file.levels.iter().rev().find_map(|level| level.items.last()))
            .is_some_and(|last| last.comma.is_some());
        style
    }

    pub(super) fn with_step(self, step: &str) -> Style<'_> {
        let Self { newline, space, trailing_commas, one_line, escapes_braces, .. } = self;
        Style { newline, step, space, trailing_commas, one_line, escapes_braces }
    }

    /// Writes a member, or without a key an element. It stays on one line if `indent` is `None`.
    pub(super) fn item(
        &self,
        out: &mut String,
        key: Option<&str>,
        value: &Value,
        indent: Option<&str>,
    ) {
        if let Some(key) = key {
            self.key(out, key);
        }
        self.value(out, value, indent.map(|indent| (indent, 0)));
    }

    pub(super) fn key(&self, out: &mut String, key: &str) {
        string::write(out, key, self.escapes_braces);
        out.push(':');
        out.push_str(self.space);
    }

    pub(super) fn line(&self, out: &mut String, indent: &str, steps: usize) {
        out.push_str(self.newline);
        out.push_str(indent);
        out.extend(std::iter::repeat_n(self.step, steps));
    }

    /// `margin` is the current line's indentation: a text, and a number of further steps.
    fn value(&self, out: &mut String, value: &Value, margin: Option<(&str, usize)>) {
        match value {
            Value::String(text) => string::write(out, text, self.escapes_braces),
            Value::Array(elements) => {
                let is_nested = elements.iter().any(|value| value.is_array() || value.is_object());
                let items = elements.iter().map(|value| (None, value));
                let margin = if is_nested { margin } else { None };
                self.collection(out, ['[', ']'], items, margin);
            }
            Value::Object(members) => {
                let items = members.iter().map(|(key, value)| (Some(key.as_str()), value));
                let margin = if members.is_empty() { None } else { margin };
                self.collection(out, ['{', '}'], items, margin);
            }
            scalar => out.push_str(&scalar.to_string()),
        }
    }

    fn collection<'v>(
        &self,
        out: &mut String,
        [open, close]: [char; 2],
        items: impl Iterator<Item = (Option<&'v str>, &'v Value)>,
        margin: Option<(&str, usize)>,
    ) {
        let inner = margin.map(|(indent, steps)| (indent, steps + 1));
        out.push(open);
        for (index, (key, value)) in items.enumerate() {
            if index > 0 {
                out.push(',');
            }
            match inner {
                Some((indent, steps)) => self.line(out, indent, steps),
                None if index > 0 => out.push_str(self.space),
                None => {}
            }
            if let Some(key) = key {
                self.key(out, key);
            }
            self.value(out, value, inner);
        }
        if let Some((indent, steps)) = margin {
            if self.trailing_commas {
                out.push(',');
            }
            self.line(out, indent, steps);
        }
        out.push(close);
    }
}

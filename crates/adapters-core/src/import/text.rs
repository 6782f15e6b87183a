//! Reads what an entry's texts and headers mean to its client.

use mcp_env_translate::{ClientOnly, Dialect, Part, Template};
use mcp_model::{Code, Diagnostic, Field, Remote};
use mcpsync_config_edit::ESCAPED_BRACE;

use super::{Reader, pairs, variable, word, words};
use crate::{Evidence, Scope, Trap, header_format};

impl Reader<'_> {
    pub(super) fn remote(&mut self, url: &str) -> Option<Remote> {
        let profile = self.profile;
        let mut remote = Remote::default();
        // Any other escape is kept, since its author meant the server to get it.
        let url = if profile.has(Trap::DecodesUrl) { &url.replace("%25", "%") } else { url };
        remote.url = self.template(Field::Url, url);
        let mut headers = Vec::new();
        for (name, value) in self.take_or_default(profile.headers_key, pairs)? {
            headers.push((name, self.template(Field::Header, &value)));
        }
        if let Some((header_key, format_key)) = profile.header_format_keys {
            let name = self.take(header_key, word).filter(|name| !name.trim().is_empty());
            let name = name.as_deref().map_or(header_format::DEFAULT_HEADER, str::trim);
            let format = self.take(format_key, word);
            let source = self.take(profile.bearer_variable_key, word);
            if let Some(source) = source.filter(|source| !source.is_empty())
                && headers.iter().all(|(known, _)| !known.eq_ignore_ascii_case(name))
            {
                let value = match format.as_deref().unwrap_or(header_format::DEFAULT_FORMAT) {
                    "" => variable(source),
                    format => header_format::read(&source, format)?,
                };
                remote.headers.push((name.to_owned(), value));
            }
        }
        let mut take_header = |name: &str| {
            let at = headers
                .iter()
                .position(|(known, _): &(String, Template)| known.eq_ignore_ascii_case(name))?;
            Some(headers.remove(at).1)
        };
        if let Some(token) = self.take(profile.bearer_variable_key, word) {
            take_header("Authorization");
            remote.headers.push((
                "Authorization".into(),
                [Part::Literal("Bearer ".into()), Part::Variable(token)].into_iter().collect(),
            ));
        }
        for (name, source) in self.take(profile.header_variables_key, pairs).unwrap_or_default() {
            let value = match take_header(&name) {
                Some(default) => Part::VariableOr(source, Box::new(default)).into(),
                None => variable(source),
            };
            remote.headers.push((name, value));
        }
        remote.headers.extend(headers);
        self.take(profile.remote_variables_key, words);
        Some(remote)
    }

    /// What `text` means to the client in `field`.
    pub(super) fn template(&mut self, field: Field, text: &str) -> Template {
        let mut template = Template::default();
        let mut at = 0;
        for span in self.profile.dialect_of(field, Scope::User).own_expressions(text) {
            template.extend(self.portable(field, &text[at..span.start]).parts().cloned());
            at = span.end;
            template.extend([ClientOnly::new(self.profile.id, &text[span]).into()]);
        }
        template.extend(self.portable(field, &text[at..]).parts().cloned());
        if text.starts_with("~/") && self.profile.expands_tilde.contains(&field) {
            template = tilde_as_home(&template);
        }
        template
    }

    /// What `text`, which has none of the client's own expressions, means in `field`.
    fn portable(&mut self, field: Field, text: &str) -> Template {
        let dialect = self.profile.dialect_of(field, self.literally_in.unwrap_or(Scope::User));
        let (mut template, doubts) = dialect.read(text);
        // All that a shell acts on has been taken out, so a `$` that is left is text.
        if dialect == Dialect::SHELL {
            return template;
        }
        let has_doubts = !doubts.is_empty();
        let was_escaped = ["MCPSYNC_UNSET", "\\$"].iter().any(|escape| text.contains(escape))
            || (text.contains("$$") && template.as_literal() != Some(text));
        let looks_like_placeholder = template
            .contains(|part| matches!(part, Part::Literal(text) if text.contains("${")))
            || (has_doubts && text.contains(['$', '{', '`']));
        if looks_like_placeholder && !was_escaped && self.literally_in.is_none() {
            if has_doubts && let Some(guess) = self.guess_placeholders(field, text) {
                return guess;
            }
            let message = format!(
                "`{field}` holds a form that is no variable there, so it is read as literal text"
            );
            self.diagnostics.push(
                Diagnostic::warning(Code::LITERAL_PLACEHOLDER, message)
                    .with_hint("in a manifest, write `${NAME}` for a variable"),
            );
        }
        if text.contains(ESCAPED_BRACE) {
            template = template.replace(&mut |part| match part {
                Part::Literal(text) => Some(Template::literal(text.replace(ESCAPED_BRACE, "{"))),
                _ => None,
            });
        }
        template
    }

    /// Reads `text` as a manifest would, unless the client was seen not to expand it. Such a client
    /// may well expand the form, and the entry's author plainly meant that.
    fn guess_placeholders(&mut self, field: Field, text: &str) -> Option<Template> {
        let dialect = self.profile.dialect_of(field, Scope::User);
        // VS Code's own forms are all listed, and it was seen to pass any other on as text.
        let keeps_unknown_forms =
            dialect == Dialect::VSCODE || dialect.read("${an.unknown.form}").1.is_empty();
        let is_measured = self.profile.known_from == Evidence::Run && keeps_unknown_forms;
        let (template, problems) = Template::parse_with_lints(text);
        // To a client, `${only:…}` is text like any other.
        if !template.client_only().is_empty() {
            return None;
        }
        if is_measured || !problems.is_empty() || template.as_literal().is_some() {
            return None;
        }
        let message = format!(
            "it is not known to expand a placeholder in `{field}`, which is read as one all the \
             same"
        );
        self.diagnostics.push(Diagnostic::note(Code::LITERAL_PLACEHOLDER, message));
        Some(template)
    }
}

/// Replaces a leading `~` with the placeholder for the home folder.
fn tilde_as_home(template: &Template) -> Template {
    let mut parts = template.parts();
    if let Some(Part::Literal(text)) = parts.next()
        && let Some(rest) = text.strip_prefix('~')
    {
        let start = [Part::UserHome, Part::Literal(rest.into())];
        return start.into_iter().chain(parts.cloned()).collect();
    }
    template.clone()
}

//! A value that may hold placeholders.

use jsonc_parser::common::Ranged;
use mcp_env_translate::{Lint, LintKind, Part, Template, is_variable_name, owner_of_name};

use super::node::{Member, Reader};
use crate::{Code, Diagnostic};

/// What becomes of `${manifest:dir}` in one file.
#[derive(Debug, Clone)]
pub(crate) enum ManifestDir {
    /// It stays, because the text has no place yet. A pasted snippet is such a text.
    Unexpanded,
    Is(Template),
    /// It is an error, because no path to the file's folder holds on a teammate's machine.
    OutsideRepository,
}

impl Reader {
    pub(super) fn template(&mut self, member: Member<'_, '_>) -> Option<Template> {
        let text = self.scalar_text(member)?;
        let (template, lints) = Template::parse_with_lints(text);
        self.warn_of_literal_text(member, text, lints.first());
        self.warn_of_clients_names(member, text, &template);
        self.expand_manifest_dir(member, template)
    }

    /// The script after `sh -c`. The shell expands `$NAME` itself, so there that is no mistake.
    pub(super) fn script(&mut self, member: Member<'_, '_>) -> Option<Template> {
        let text = self.scalar_text(member)?;
        let (template, lints) = Template::parse_with_lints(text);
        let lint = lints.iter().find(|lint| lint.kind() != LintKind::BareVariable);
        self.warn_of_literal_text(member, text, lint);
        self.warn_of_clients_names(member, text, &template);
        self.expand_manifest_dir(member, template)
    }

    fn expand_manifest_dir(
        &mut self,
        member: Member<'_, '_>,
        template: Template,
    ) -> Option<Template> {
        if !template.contains(|part| *part == Part::ManifestDir) {
            return Some(template);
        }
        match &self.rules.folder {
            ManifestDir::Unexpanded => Some(template),
            ManifestDir::Is(folder) => Some(template.replace(&mut |part| match part {
                Part::ManifestDir => Some(folder.clone()),
                _ => None,
            })),
            ManifestDir::OutsideRepository => {
                let message = "${manifest:dir} cannot be used in a file outside the repository";
                let error = Diagnostic::error(Code::INVALID_VALUE, message).quoting(&[]).with_hint(
                    "move the file into the repository, or write the path with `${userHome}` or a variable",
                );
                self.report(member.node.start(), error);
                None
            }
        }
    }

    /// Warns of a variable that bears a name which only one client sets. `${env:NAME}` says that
    /// a variable is meant.
    fn warn_of_clients_names(&mut self, member: Member<'_, '_>, text: &str, template: &Template) {
        let mut warned = Vec::new();
        for segment in template.segments() {
            let Part::Variable(name) = segment.part() else { continue };
            let Some((client, owner)) = owner_of_name(name) else { continue };
            if text[segment.span()].contains("env:") || warned.contains(&name) {
                continue;
            }
            warned.push(name);
            let key = member.key.escape_debug();
            let message = format!(
                "in `{key}`, `${{{name}}}` is read as a variable, but only {owner} sets it"
            );
            let hint = format!(
                "write the value itself, `${{only:{client}:${{{name}}}}}` for that client alone, \
                 or `${{env:{name}}}` for a variable"
            );
            let warning = Diagnostic::warning(Code::CLIENT_ONLY, message).with_hint(hint);
            self.report(member.node.start(), warning);
        }
    }

    /// Warns of text that looks like a placeholder, but would reach the server as it is.
    fn warn_of_literal_text(&mut self, member: Member<'_, '_>, text: &str, lint: Option<&Lint>) {
        let (message, hint) = match lint {
            Some(lint) if lint.kind() == LintKind::TooDeep => {
                let error = Diagnostic::error(Code::LIMIT, lint.to_string());
                self.report(member.node.start(), error.with_hint("use fewer defaults"));
                return;
            }
            Some(lint) if lint.kind() == LintKind::BareVariable => {
                (lint.to_string(), "write `${NAME}` for a variable")
            }
            Some(lint) => {
                (lint.to_string(), "write `${NAME}` for a variable, or `$${` for this text")
            }
            None if text.starts_with("~/") => {
                ("`~` is literal text".into(), "write `${userHome}` for the home folder")
            }
            None if has_name_in_double_braces(text) => {
                ("`{{NAME}}` is literal text".into(), "write `${NAME}` for a variable")
            }
            None => return,
        };
        let message = format!("in `{}`, {message}", member.key.escape_debug());
        let warning = Diagnostic::warning(Code::LITERAL_PLACEHOLDER, message);
        self.report(member.node.start(), warning.with_hint(hint));
    }
}

fn has_name_in_double_braces(text: &str) -> bool {
    if !text.contains("{{") {
        return false;
    }
    let inner = text.split_once("{{").and_then(|(_, rest)| rest.split_once("}}"));
    inner.is_some_and(|(name, _)| is_variable_name(name.trim()))
}

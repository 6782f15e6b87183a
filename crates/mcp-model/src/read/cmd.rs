//! Warnings about Windows' `cmd`: its variables where it does not run, and ours where it does.

use mcp_env_translate::{Part, Template};

use super::node::{Members, Reader};
use crate::command::percent_variables;
use crate::{Code, Diagnostic, Endpoint, Field, Server};

impl Reader {
    pub(super) fn warn_of_cmd_forms(&mut self, server: &Server, members: Members<'_, '_>) {
        let runs_cmd = matches!(&server.endpoint, Endpoint::Stdio(stdio) if stdio.starts_cmd());
        let mut warned = Vec::new();
        server.for_each_template(|field, _, template| {
            let warning = if runs_cmd && field == Field::Arg {
                reference_in_cmd_line(template)
            } else {
                unexpanded_variable(field, template)
            };
            if let Some(warning) = warning
                && !warned.contains(&field)
                && let Some(member) = members.get(&field.to_string())
            {
                warned.push(field);
                self.report(member.key_offset, warning);
            }
        });
    }
}

fn reference_in_cmd_line(arg: &Template) -> Option<Diagnostic> {
    let name = *arg.variables().first()?;
    let message = format!("`cmd` reads the value of {name} as code, and cuts it at `&` or `|`");
    let hint = r#"leave out `cmd /c`, and set `"launcher": "mcpsync"`; or pass the value in `env`"#;
    Some(Diagnostic::warning(Code::COMMAND_LINE, message).with_hint(hint))
}

fn unexpanded_variable(field: Field, template: &Template) -> Option<Diagnostic> {
    // Text such as `%Y%m` or `LIKE '%name%'` is common, so only what looks like Windows counts.
    let has_variable = |text: &str| {
        percent_variables(text).iter().any(|name| {
            let is_capitals = name.len() > 1 && !name.contains(|c: char| c.is_ascii_lowercase());
            is_capitals || ['\\', '/'].iter().any(|end| text.contains(&format!("%{name}%{end}")))
        })
    };
    if !template.contains(|part| matches!(part, Part::Literal(text) if has_variable(text))) {
        return None;
    }
    let message = format!("in `{field}`, `%NAME%` is literal text");
    let warning = Diagnostic::warning(Code::LITERAL_PLACEHOLDER, message);
    Some(warning.with_hint("write `${NAME}` for a variable"))
}

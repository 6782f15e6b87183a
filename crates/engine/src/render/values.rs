//! `--secrets resolve`: writes variables' values for a client that cannot take a reference.

use std::cell::OnceCell;

use mcp_env_translate::{Launch, Template, Values, Warning, resolve};
use mcp_model::{Code, Diagnostic, Endpoint, Field, Manifest, Server, Stdio};
use mcpsync_adapters_core::{Context, Rendered, Rung, TargetAdapter};

use crate::Secrets;

/// One server, for one client.
pub(super) struct Request<'a> {
    pub(super) server: &'a Server,
    /// The inputs and variables that the server uses.
    pub(super) declarations: &'a Manifest,
    pub(super) adapter: &'a dyn TargetAdapter,
    pub(super) context: Context<'a>,
    pub(super) secrets: Secrets<'a>,
}

impl Request<'_> {
    /// The entry with values in it; `None` if the client needs none, or one cannot be had.
    pub(super) fn render(&self, diagnostics: &mut Vec<Diagnostic>) -> Option<Rendered> {
        let filled = self.filled_server(diagnostics)?;
        let rendered = self.adapter.render(&filled, &self.context);
        if rendered.rung != Rung::Mcpsync {
            return Some(rendered);
        }
        // The launcher's arguments can be read by every user, so it gets the values in `env`.
        let mut values = Vec::new();
        for name in self.server.variables() {
            if let Ok(Some(value)) = (self.secrets.lookup)(self.server, name) {
                values.push((name.to_owned(), value));
            }
        }
        let mut context: Context<'_> = self.context;
        context.values = &values;
        Some(self.adapter.render(self.server, &context))
    }

    /// The server with values in place of whatever the client cannot refer to.
    fn filled_server(&self, diagnostics: &mut Vec<Diagnostic>) -> Option<Server> {
        let (server, client) = (self.server, self.adapter.profile());
        let unfilled = match client.inputs_layout() {
            Some(_) => server.clone(),
            None => self.declarations.without_prompts(server),
        };
        // A client's deliberate refusal is reported, and never worked around.
        let mut is_refused = false;
        unfilled.for_each_template(|field, _, template| {
            is_refused |= template.variables().iter().any(|name| client.is_withheld(name, field));
        });
        if is_refused || !server.enabled {
            return None;
        }
        let first_failure = OnceCell::new();
        let lookup = |name: &str| match (self.secrets.lookup)(server, name) {
            Ok(value) => value,
            Err(error) => {
                first_failure.get_or_init(|| error);
                None
            }
        };
        let mut filled = unfilled.clone();
        let mut warnings = self.fill(&mut filled, &Values::new(&lookup));
        if let Some(error) = first_failure.into_inner() {
            diagnostics.push(error.with_server(&server.name));
            return None;
        }
        warnings.dedup();
        for warning in warnings {
            let code = match warning {
                Warning::DefaultUsed(_) => Code::DEFAULT_USED,
                _ => Code::UNSET_VARIABLE,
            };
            diagnostics.push(
                Diagnostic::warning(code, warning.to_string())
                    .with_server(&server.name)
                    .with_client(client.id())
                    .with_hint("set the variable, and sync again"),
            );
        }
        if filled == unfilled { None } else { Some(filled) }
    }

    fn fill(&self, server: &mut Server, values: &Values<'_>) -> Vec<Warning> {
        let (client, scope) = (self.adapter.profile(), self.context.scope);
        let mut warnings = match &mut server.endpoint {
            Endpoint::Stdio(stdio) => self.fill_command(stdio, values),
            Endpoint::Remote(_) => Vec::new(),
        };
        server.for_each_template_mut(|field, key, template| {
            // No value can stand in for a client's own expression.
            let fillable = template.without_client_only();
            let is_deliverable = match field {
                // A client's secret is only ever a placeholder.
                Field::OAuth if !key.is_empty() => true,
                Field::Header => client.can_send(key, &fillable, scope),
                _ => client.dialect_of(field, scope).write(&fillable).is_ok(),
            };
            if !is_deliverable {
                let (filled, noticed) = template.fill(values);
                *template = filled;
                warnings.extend(noticed);
            }
        });
        warnings
    }

    /// Fills the command and its arguments, and sets each variable that they use in `env` too.
    fn fill_command(&self, stdio: &mut Stdio, values: &Values<'_>) -> Vec<Warning> {
        let (client, scope) = (self.adapter.profile(), self.context.scope);
        let dialect = client.dialect_of(Field::Arg, scope);
        let env_has_own_dialect = dialect != client.dialect_of(Field::Env, scope);
        let mut launch = Launch::default();
        launch.command = Some(stdio.command.clone());
        launch.args.clone_from(&stdio.args);
        launch.env.clone_from(&stdio.env);
        if env_has_own_dialect {
            // The caller fills these by their own rules. Only their names count here.
            for (_, value) in &mut launch.env {
                *value = Template::default();
            }
        }
        let (resolved, warnings) = resolve(&launch, dialect, values);
        stdio.command = resolved.command.unwrap_or_default();
        stdio.args = resolved.args;
        if env_has_own_dialect {
            stdio.env.extend(resolved.env.into_iter().skip(launch.env.len()));
        } else {
            stdio.env = resolved.env;
        }
        warnings
    }
}

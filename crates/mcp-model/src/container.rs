//! The variables that `docker run -e NAME` takes from its own environment.

use std::collections::HashSet;

use mcp_env_translate::{Part, Template, is_variable_name};

use crate::Stdio;
use crate::command_line::program_name;

/// The long options that take no value. The first word that is no option or value is the image.
const SWITCHES: &[&str] = &[
    "detach",
    "disable-content-trust",
    "env-host",
    "http-proxy",
    "init",
    "interactive",
    "no-deps",
    "no-healthcheck",
    "no-hosts",
    "no-TTY",
    "oom-kill-disable",
    "privileged",
    "publish-all",
    "quiet",
    "read-only",
    "remove-orphans",
    "replace",
    "rm",
    "rmi",
    "service-ports",
    "sig-proxy",
    "tls-verify",
    "tty",
    "use-api-socket",
];
const SHORT_SWITCHES: [char; 6] = ['d', 'i', 'P', 'q', 't', 'T'];

impl Stdio {
    /// Adds `NAME: ${NAME:-}` to `env` for each variable that Docker or Podman is told to pass on
    /// with `-e NAME`, since some clients give a server only what `env` names. The empty default
    /// keeps the variable optional.
    ///
    /// ```
    /// use mcp_model::Stdio;
    ///
    /// let mut stdio = Stdio::default();
    /// stdio.command = "docker".into();
    /// stdio.args = ["run", "-e", "TOKEN", "image"].map(Into::into).to_vec();
    /// stdio.forward_container_variables();
    ///
    /// assert_eq!(stdio.env, [("TOKEN".to_owned(), "${TOKEN:-}".into())]);
    /// ```
    pub fn forward_container_variables(&mut self) {
        for name in self.unforwarded_variables() {
            let value = Part::VariableOr(name.clone(), Box::default());
            self.env.push((name, value.into()));
        }
    }

    pub(crate) fn unforwarded_variables(&self) -> Vec<String> {
        // The file may set any of them, and `env` would win over it.
        if self.env_file.is_some() {
            return Vec::new();
        }
        let Some(options) = self.container_options() else { return Vec::new() };
        let mut known: HashSet<_> = self.env.iter().map(|(key, _)| key.as_str()).collect();
        let mut names = passed_variables(options);
        // Every client passes these two on.
        names.retain(|name| !["HOME", "PATH"].contains(name) && known.insert(name));
        names.into_iter().map(str::to_owned).collect()
    }

    /// The arguments after `run` or `exec`, if the program is Docker or Podman.
    fn container_options(&self) -> Option<&[Template]> {
        let (mut program, mut args) = (last_text(&self.command), &self.args[..]);
        if let [flag, inner, rest @ ..] = args
            && matches!(flag.as_literal(), Some("/c" | "/C"))
            && program_name(program) == "cmd"
        {
            (program, args) = (last_text(inner), rest);
        }
        if !["docker", "podman"].contains(&program_name(program).as_str()) {
            return None;
        }
        let verb = args.iter().position(|arg| matches!(arg.as_literal(), Some("run" | "exec")))?;
        Some(&args[verb + 1..])
    }
}

fn last_text(template: &Template) -> &str {
    if let Some(Part::Literal(text)) = template.parts().next_back() { text } else { "" }
}

fn first_text(template: &Template) -> &str {
    if let Some(Part::Literal(text)) = template.parts().next() { text } else { "" }
}

fn passed_variables(options: &[Template]) -> Vec<&str> {
    let mut names = Vec::new();
    let mut options = options.iter().peekable();
    while let Some(option) = options.next() {
        let text = first_text(option);
        let (name, attached) = if let Some(long) = text.strip_prefix("--") {
            long.split_once('=').map_or((long, None), |(name, value)| (name, Some(value)))
        } else if let Some(short) = text.strip_prefix('-') {
            // Switches may be joined to the option that follows them, as in `-ie NAME`.
            let Some((name, rest)) = short.trim_start_matches(SHORT_SWITCHES).split_at_checked(1)
            else {
                continue;
            };
            (name, Some(rest.trim_start_matches('=')).filter(|value| !value.is_empty()))
        } else {
            break;
        };
        let value = if option.as_literal().is_none() || SWITCHES.contains(&name) {
            None
        } else if attached.is_some() {
            attached
        } else {
            options
                .next_if(|next| !first_text(next).starts_with('-'))
                .and_then(Template::as_literal)
        };
        if name == "e" || name == "env" {
            names.extend(value.filter(|value| is_variable_name(value)));
        }
    }
    names
}

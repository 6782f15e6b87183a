//! Reads `docker run`: its image, and the variables that `-e NAME` takes from its own environment.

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
/// The options that are known to take a value, and to leave the image's own program in charge.
const OPTIONS_WITH_VALUE: &str = "e env env-file v volume mount tmpfs name network net p publish u user w workdir \
    platform pull add-host dns h hostname l label m memory cpus cap-add cap-drop security-opt shm-size ulimit \
    pids-limit group-add gpus device log-driver log-opt stop-timeout userns";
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

    /// The image that it starts with Docker or Podman, if that is certain.
    pub fn image(&self) -> Option<&str> {
        image_of(&program_name(last_text(&self.command)), &self.args)?.ok()
    }

    /// The variables that Docker or Podman is told to pass on, and that `env` does not name.
    pub fn unforwarded_variables(&self) -> Vec<String> {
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

/// `None` if the program is neither Docker nor Podman. The error says why the image is not certain.
pub(crate) fn image_of<'a>(program: &str, args: &'a [Template]) -> Option<Result<&'a str, String>> {
    if !["docker", "podman"].contains(&program) {
        return None;
    }
    let mut args = args.iter().skip_while(|arg| arg.as_literal() == Some("container"));
    if args.next().and_then(Template::as_literal) != Some("run") {
        return None;
    }
    while let Some(arg) = args.next() {
        let text = first_text(arg);
        if !text.starts_with('-') {
            return Some(
                arg.as_literal().ok_or("a placeholder stands before or in its image's name".into()),
            );
        }
        let (name, has_value) = match text.strip_prefix("--") {
            Some(long) => long.split_once('=').map_or((long, false), |(name, _)| (name, true)),
            None => {
                let rest = text[1..].trim_start_matches(SHORT_SWITCHES);
                (rest.get(..1).unwrap_or(rest), rest.len() > 1)
            }
        };
        let is_whole = has_value || arg.as_literal().is_some();
        if is_whole && OPTIONS_WITH_VALUE.split(' ').any(|option| option == name) {
            if !has_value {
                args.next();
            }
        } else if !is_whole || !(name.is_empty() || SWITCHES.contains(&name)) {
            return Some(Err(format!(
                "the option `{}` may change what the container runs",
                name.escape_debug()
            )));
        }
    }
    Some(Err("its command names no image".into()))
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

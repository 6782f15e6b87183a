//! Reads `docker run`: its image, and the variables that `-e NAME` takes from its own environment.

use std::collections::HashSet;

use mcp_env_translate::{Part, Template, is_variable_name};

use super::{CommandLine, Runs};
use crate::Stdio;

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
    #[doc(hidden)]
    pub fn forward_container_variables(&mut self) {
        for name in self.unforwarded_variables() {
            let value = Part::VariableOr(name.clone(), Box::default());
            self.env.push((name, value.into()));
        }
    }

    /// The image that it starts with Docker or Podman, if that is certain.
    #[doc(hidden)]
    pub fn image(&self) -> Option<String> {
        match CommandLine::of(self).runs() {
            Runs::Container(container) => container.image.ok().map(str::to_owned),
            _ => None,
        }
    }

    /// The variables that Docker or Podman is told to pass on, and that `env` does not name.
    #[doc(hidden)]
    pub fn unforwarded_variables(&self) -> Vec<String> {
        // The file may set any of them, and `env` would win over it.
        if self.env_file.is_some() {
            return Vec::new();
        }
        let line = CommandLine::of(self);
        let Runs::Container(container) = line.runs() else { return Vec::new() };
        let set = self.env.iter().chain(&line.variables);
        let mut known: HashSet<_> = set.map(|(key, _)| key.as_str()).collect();
        let mut names = container.passed_variables;
        // Every client passes these two on.
        names.retain(|name| !["HOME", "PATH"].contains(name) && known.insert(name));
        names.into_iter().map(str::to_owned).collect()
    }
}

/// What Docker or Podman is told to start.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Container<'a> {
    /// The image, or why it is not certain.
    pub image: Result<&'a str, String>,
    /// The variables that `-e NAME` takes from the runner's own environment.
    pub passed_variables: Vec<&'a str>,
}

impl<'a> Container<'a> {
    /// `None` if the line starts nothing in a container.
    pub(super) fn read(program: &str, args: &'a [Template]) -> Option<Self> {
        if !["docker", "podman"].contains(&program) {
            return None;
        }
        let verb = args.iter().position(|arg| matches!(arg.as_literal(), Some("run" | "exec")))?;
        let mut container = Self::after_verb(&args[verb + 1..]);
        let is_plain_run = args[verb].as_literal() == Some("run")
            && args[..verb].iter().all(|word| word.as_literal() == Some("container"));
        if !is_plain_run {
            container.image = Err("only the image of a plain `run` can be told".into());
        }
        Some(container)
    }

    fn after_verb(args: &'a [Template]) -> Self {
        let mut passed_variables = Vec::new();
        let mut doubt = None;
        let mut args = args.iter().peekable();
        while let Some(arg) = args.next_if(|arg| first_text(arg).starts_with('-')) {
            let (name, attached) = split_option(first_text(arg));
            let is_whole = attached.is_some() || arg.as_literal().is_some();
            let is_switch = name.is_empty() || SWITCHES.contains(&name);
            if !is_whole || !(is_switch || OPTIONS_WITH_VALUE.split(' ').any(|it| it == name)) {
                let name = name.escape_debug();
                doubt.get_or_insert(format!(
                    "the option `{name}` may change what the container runs"
                ));
            }
            let value = match attached {
                _ if is_switch || arg.as_literal().is_none() => None,
                Some(value) => Some(value),
                None => args
                    .next_if(|next| !first_text(next).starts_with('-'))
                    .and_then(Template::as_literal),
            };
            if name == "e" || name == "env" {
                passed_variables.extend(value.filter(|value| is_variable_name(value)));
            }
        }
        let image = match (doubt, args.next().map(Template::as_literal)) {
            (Some(doubt), _) => Err(doubt),
            (None, None) => Err("its command names no image".into()),
            (None, Some(None)) => Err("a placeholder stands before or in its image's name".into()),
            (None, Some(Some(image))) => Ok(image),
        };
        Self { image, passed_variables }
    }
}

/// An option's name without its dashes, and the value that is attached to it.
fn split_option(text: &str) -> (&str, Option<&str>) {
    if let Some(long) = text.strip_prefix("--") {
        return long.split_once('=').map_or((long, None), |(name, value)| (name, Some(value)));
    }
    // Switches may be joined to the option that follows them, as in `-ie NAME`.
    let short = text.trim_start_matches('-').trim_start_matches(SHORT_SWITCHES);
    match short.split_at_checked(1) {
        Some((name, rest)) => {
            (name, Some(rest.trim_start_matches('=')).filter(|it| !it.is_empty()))
        }
        None => (short, None),
    }
}

fn first_text(template: &Template) -> &str {
    if let Some(Part::Literal(text)) = template.parts().next() { text } else { "" }
}

//! What a client starts or reaches for an entry on one machine, by the facts in its profile.

use std::collections::BTreeMap;

use camino::Utf8Path;
use mcp_env_translate::{Part, Template};
use mcp_model::{Code, Diagnostic, Endpoint, Field, Invocation, Server, Stdio};
use serde_json::Value;

use crate::{Environment, Host, Os, Profile, Scope, Trap};

/// What even a client that passes on no environment passes on.
const ALWAYS: &[&str] = &["HOME", "LOGNAME", "PATH", "SHELL", "TERM", "USER"];
const ALWAYS_ON_WINDOWS: &[&str] = &[
    "APPDATA",
    "COMSPEC",
    "HOMEDRIVE",
    "HOMEPATH",
    "LOCALAPPDATA",
    "PATHEXT",
    "PROGRAMFILES",
    "SYSTEMDRIVE",
    "SYSTEMROOT",
    "TEMP",
    "TMP",
    "USERNAME",
    "USERPROFILE",
];
/// What a client that takes a list of variables passes on besides.
const UNLISTED: &[&str] =
    &["LANG", "LC_ALL", "NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE", "TMPDIR", "TZ"];

/// Where and how the user starts the client.
#[derive(Clone, Copy)]
pub struct Surroundings<'a> {
    /// The machine.
    pub host: &'a Host,
    /// Whose file holds the entry.
    pub scope: Scope,
    /// The project's root.
    pub root: &'a Utf8Path,
    /// The variables of the user's shell. On Windows their names are in upper case.
    pub shell: &'a BTreeMap<String, String>,
    /// The variables without which the server is not as the manifest means it.
    pub required: &'a [&'a str],
}

/// Why there is nothing to start.
#[derive(Debug)]
pub enum NoStart {
    /// The entry is switched off.
    Off,
    /// Only the client itself can fill a part of it, as by a prompt.
    Unknown,
    /// It cannot work.
    Fault(Diagnostic),
}

impl Os {
    /// The `PATH` of a program that is started from the desktop; `None` where that is the user's
    /// own.
    #[doc(hidden)]
    pub fn desktop_path(self) -> Option<&'static str> {
        match self {
            Self::Linux => Some("/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin"),
            Self::Macos => Some("/usr/bin:/bin:/usr/sbin:/sbin"),
            Self::Windows => None,
        }
    }
}

impl Profile {
    /// The server of `entry` with every placeholder filled. A program's `env` is then its whole
    /// environment, and its `cwd` is set.
    ///
    /// # Errors
    /// If the client starts nothing for it, or that cannot be told.
    #[doc(hidden)]
    pub fn start_of(
        &self,
        name: &str,
        entry: &Value,
        around: Surroundings<'_>,
    ) -> Result<Server, NoStart> {
        let mut server = crate::import::read_literally(self, name, entry, around.scope)
            .map_err(NoStart::Fault)?;
        if !server.enabled && self.switch.is_some() {
            return Err(NoStart::Off);
        }
        let own = self.own_environment(around);
        let mut is_run = false;
        if let Endpoint::Stdio(stdio) = &mut server.endpoint {
            let words: Vec<_> =
                stdio.args.iter().take(2).filter_map(Template::as_literal).collect();
            is_run = Invocation::is_spelled_by(&words);
            if let Environment::Listed(_) = self.environment {
                let is_absent = |name: &str| {
                    !own.contains_key(name) && (is_run || !around.required.contains(&name))
                };
                stdio.env.retain(|(_, value)| !value.as_variable().is_some_and(is_absent));
            }
        }
        let filler = Filler { client: self, around, own: &own, is_run };
        let mut first_obstacle = None;
        server.for_each_template_mut(|field, _, template| match filler.fill(field, template) {
            Ok(text) => *template = Template::literal(text),
            Err(obstacle) => _ = first_obstacle.get_or_insert(obstacle),
        });
        if let Some(obstacle) = first_obstacle {
            return Err(obstacle);
        }
        if let Endpoint::Stdio(stdio) = &mut server.endpoint {
            self.complete(stdio, own, around);
        }
        Ok(server)
    }

    /// The variables that the client's own process has.
    fn own_environment(&self, around: Surroundings<'_>) -> BTreeMap<String, String> {
        let mut own = around.shell.clone();
        if let Some(path) = around.host.os().desktop_path().filter(|_| self.has(Trap::Desktop)) {
            own.retain(|name, _| ALWAYS.contains(&name.as_str()));
            own.insert("PATH".into(), path.into());
        }
        own
    }

    fn complete(
        &self,
        stdio: &mut Stdio,
        mut inherited: BTreeMap<String, String>,
        around: Surroundings<'_>,
    ) {
        inherited.retain(|name, _| self.passes_on(name, around.host.os()));
        let is_overruled =
            |key: &str| self.has(Trap::InheritedBeatsEnv) && inherited.contains_key(key);
        stdio.env.retain(|(key, _)| !self.refuses_env_key(key) && !is_overruled(key));
        inherited.retain(|name, _| stdio.env.iter().all(|(key, _)| key != name));
        stdio
            .env
            .extend(inherited.into_iter().map(|(name, value)| (name, Template::literal(value))));
        stdio.env.sort_by(|(first, _), (second, _)| first.cmp(second));

        let starts_anywhere =
            around.scope == Scope::User && self.has(Trap::StartsUserServersAnywhere);
        let folder = if starts_anywhere { around.host.home() } else { around.root };
        let cwd = stdio.cwd.as_ref().and_then(Template::as_literal).map(|cwd| folder.join(cwd));
        stdio.cwd = Some(Template::literal(cwd.as_deref().unwrap_or(folder).as_str()));
    }

    fn passes_on(&self, name: &str, os: Os) -> bool {
        if ALWAYS.contains(&name) || (os == Os::Windows && ALWAYS_ON_WINDOWS.contains(&name)) {
            return true;
        }
        !self.withholds.contains(&name)
            && match self.environment {
                Environment::Inherited | Environment::Unknown | Environment::MaybeReferenced => {
                    true
                }
                Environment::Listed(_) => UNLISTED.contains(&name),
                Environment::Referenced | Environment::Withheld => self.lets_inherit(name),
            }
    }
}

struct Filler<'a> {
    client: &'a Profile,
    around: Surroundings<'a>,
    own: &'a BTreeMap<String, String>,
    /// `mcpsync run` has other sources of values, and says itself what it lacks.
    is_run: bool,
}

impl Filler<'_> {
    fn fill(&self, field: Field, template: &Template) -> Result<String, NoStart> {
        let mut text = String::new();
        for part in template.parts() {
            text += &match part {
                Part::Literal(literal) => literal.clone(),
                Part::WorkspaceFolder => self.around.root.to_string(),
                Part::UserHome => self.around.host.home().to_string(),
                Part::Variable(name) => match self.value(name, field) {
                    Some(value) => value.clone(),
                    None if self.may_be_unset(name, field) => String::new(),
                    None => return Err(NoStart::Fault(unset(name))),
                },
                Part::VariableOr(name, default) => match self.value(name, field) {
                    Some(value)
                        if !value.is_empty() || self.client.has(Trap::EmptyGetsNoDefault) =>
                    {
                        value.clone()
                    }
                    _ => self.fill(field, default)?,
                },
                _ => return Err(NoStart::Unknown),
            };
        }
        Ok(text)
    }

    fn value(&self, name: &str, field: Field) -> Option<&String> {
        let key = if self.around.host.os() == Os::Windows {
            name.to_uppercase()
        } else {
            name.to_owned()
        };
        self.own.get(&key).filter(|_| !self.client.is_withheld(name, field))
    }

    fn may_be_unset(&self, name: &str, field: Field) -> bool {
        self.is_run
            || (self.client.unset_is_empty_in.contains(&field)
                && !self.around.required.contains(&name))
    }
}

fn unset(name: &str) -> Diagnostic {
    Diagnostic::error(
        Code::UNSET_VARIABLE,
        format!("its entry takes {name} from the client's environment, which lacks it"),
    )
    .with_hint(
        "export it; or, for a stored value, start the client with `mcpsync env exec -- COMMAND`",
    )
}

impl std::fmt::Debug for Surroundings<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Surroundings").field("root", &self.root).finish_non_exhaustive()
    }
}

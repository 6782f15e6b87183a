//! Finds what a server would really run or reach.

use std::fmt;

use mcp_env_translate::{Part, Template};
use url::Url;

use super::proxy::{self, Target};
use super::unlisted;
use crate::command::{CommandLine, Package, Runs};
use crate::pin::request::{exact_version, split};
use crate::pin::{Ecosystem, Request, Runtime, registry};
use crate::{Endpoint, Server, Stdio, matches_pattern};

const PUBLIC_REGISTRIES: [&str; 2] = ["https://registry.npmjs.org", "https://pypi.org/simple"];
/// Variables, in upper case, that change which program a command finds, or load more code into it.
const DIVERTING_VARIABLES: &str = "PATH HOME USERPROFILE XDG_CONFIG_* BASH_ENV LD_* DYLD_* NODE_OPTIONS NODE_PATH \
    PYTHONPATH PYTHONHOME PYTHONUSERBASE DOCKER_HOST DOCKER_CONTEXT DOCKER_CONFIG CONTAINER_HOST CONTAINERS_*";
const OPEN_COMMAND: &str = "a placeholder stands in its command";
/// A proxy may start another proxy, but no line that a person writes has more than this.
const MOST_PROXIES: usize = 4;

/// One thing that a pattern must allow.
pub(super) enum Subject {
    Url { url: Url, is_path_known: bool, role: Role },
    Npm { name: String, spec: String },
    Pypi { name: String, spec: String },
    Image(String),
    Command(String),
}

/// What an address is to a server.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Server,
    Registry,
}

impl fmt::Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            // The rest of an address may hold a secret.
            Self::Url { url, role, .. } => {
                let what = if *role == Role::Registry { "registry" } else { "address" };
                write!(f, "its {what} at {}", url.origin().ascii_serialization())
            }
            Self::Npm { spec, .. } => write!(f, "npm:{spec}"),
            Self::Pypi { name, .. } => write!(f, "pypi:{name}"),
            Self::Image(image) => write!(f, "oci:{image}"),
            Self::Command(path) => {
                // A `command` may hold arguments too, and those a secret.
                let program = path.split(" -").next().unwrap_or_default();
                write!(f, "command:{}", crate::secret::redact("", program))
            }
        }
    }
}

#[derive(Default)]
pub(super) struct Found {
    pub(super) subjects: Vec<Subject>,
    /// A package or an image that has no exact version.
    pub(super) floating: Option<String>,
    /// Why the subjects may not be all.
    pub(super) doubt: Option<String>,
    /// Whether the doubt also leaves open which version runs.
    pub(super) hides_version: bool,
    proxies_passed: usize,
}

pub(super) fn of(server: &Server, pin: Option<&Runtime>, npmrc: &dyn Fn(&str) -> String) -> Found {
    let mut found = Found::default();
    let outcome = match &server.endpoint {
        Endpoint::Remote(remote)
            if remote.headers.iter().any(|(name, _)| name.eq_ignore_ascii_case("host")) =>
        {
            Err("its `Host` header may lead to another server".to_owned())
        }
        Endpoint::Remote(remote) => found.add_url(&remote.url, Role::Server),
        Endpoint::Stdio(stdio) => {
            found.hides_version = true;
            found.add_program(server, stdio, pin, npmrc)
        }
    };
    found.doubt = outcome.err();
    if server.any_template(|template| template.contains(|part| matches!(part, Part::ClientOnly(_))))
    {
        found.doubt.get_or_insert_with(|| {
            "only its client can tell what `${only:…}` reads or runs".into()
        });
    }
    found
}

impl Found {
    fn add_url(&mut self, address: &Template, role: Role) -> Result<(), String> {
        let known = match address.parts().next() {
            Some(Part::Literal(text)) => text.as_str(),
            _ => "",
        };
        let is_whole = address.as_literal().is_some();
        let after_scheme = known.split_once("://").unwrap_or_default().1.trim_start_matches('/');
        if !is_whole && !after_scheme.contains(['/', '?']) {
            return Err("a placeholder stands before or in a host's name".into());
        }
        // Clients disagree about where the host ends in an address with these.
        let is_ambiguous = known.contains(['\\', '\t', '\n', '\r']);
        let url = match Url::parse(known) {
            Ok(url) if !is_ambiguous => url,
            _ => return Err("an address is not understood".into()),
        };
        // A placeholder may hold `../`, and a server may take `%2f` for a slash.
        let is_path_known = (is_whole || known.contains('?')) && !url.path().contains("..");
        if role == Role::Server || !PUBLIC_REGISTRIES.contains(&url.as_str().trim_end_matches('/'))
        {
            self.subjects.push(Subject::Url { url, is_path_known, role });
        }
        Ok(())
    }

    fn add_program(
        &mut self,
        server: &Server,
        stdio: &Stdio,
        pin: Option<&Runtime>,
        npmrc: &dyn Fn(&str) -> String,
    ) -> Result<(), String> {
        let line = CommandLine::of(stdio);
        if let Some(doubt) = line.doubt {
            return Err(doubt.to_owned());
        }
        let command = path_of(&line.program).ok_or(OPEN_COMMAND)?;
        let mut package = None;
        let mut behind_proxy = Vec::new();
        match line.runs() {
            Runs::Package(found) => {
                let found = found?;
                let request = found.request.clone().with_settings_of(server)?;
                self.hides_version = false;
                self.add_packages(&request, pin);
                self.add_what_a_package_starts(&request)?;
                behind_proxy = proxy::targets(&python_name(request.package()), found.own_args);
                package = Some(found);
            }
            Runs::Container(container) => {
                let image = container.image?;
                if !image.contains("@sha256:") {
                    self.floating = Some(format!("oci:{image}"));
                }
                self.subjects.push(Subject::Image(image.to_owned()));
            }
            _ => {
                let name = line.program_name();
                if !command.contains('/') {
                    self.add_command(&line.program, stdio)?;
                }
                if let Some(floating) = unlisted::floating_download(&name, &line.args)? {
                    self.floating.get_or_insert(floating);
                }
                behind_proxy = proxy::targets(&python_name(&name), &line.args);
            }
        }
        self.hides_version = false;
        // A file of the project may be called `npx` too, and is judged as the file that it is.
        if command.contains('/') {
            self.add_command(&line.program, stdio)?;
        }
        for wrapper in &line.wrappers {
            let path = path_of(&wrapper.program).ok_or(OPEN_COMMAND)?;
            let folder = path.rsplit_once('/').map(|(folder, _)| folder);
            if !wrapper.is_known || !matches!(folder, None | Some("/bin" | "/usr/bin")) {
                self.add_command(&wrapper.program, stdio)?;
            }
        }
        let env: Vec<_> = stdio.env.iter().chain(&line.variables).cloned().collect();
        for (key, value) in &env {
            if may_divert(key, value) {
                return Err(format!("{key} in its `env` may change what runs"));
            }
        }
        if let Some(Package { request, mut registries, .. }) = package {
            registries.extend(registries_in_settings(request.ecosystem, stdio, &env, npmrc)?);
            for address in registries.iter().flat_map(|list| list.split_whitespace()) {
                self.add_url(&Template::literal(address), Role::Registry)?;
            }
        }
        for target in behind_proxy {
            self.add_behind_proxy(
                target,
                server,
                Stdio { env: env.clone(), ..stdio.clone() },
                npmrc,
            )?;
        }
        Ok(())
    }

    /// `around` has the folder and the variables that a proxy passes on to the program that it starts.
    fn add_behind_proxy(
        &mut self,
        target: Target,
        server: &Server,
        mut around: Stdio,
        npmrc: &dyn Fn(&str) -> String,
    ) -> Result<(), String> {
        let (command, args, variables) = match target {
            Target::Address(address) => return self.add_url(&address, Role::Server),
            Target::Script(script) => ("sh".into(), vec!["-c".into(), script], Vec::new()),
            Target::Program { command, args, variables } => (command, args, variables),
            Target::Unknown(doubt) => {
                self.hides_version = true;
                return Err(doubt.to_owned());
            }
        };
        self.hides_version = true;
        self.proxies_passed += 1;
        if self.proxies_passed > MOST_PROXIES {
            return Err("it has too many proxies".into());
        }
        (around.command, around.args) = (command, args);
        around.env.extend(variables);
        // A pin holds the proxy, and not what that starts.
        self.add_program(&Server { pin: None, ..server.clone() }, &around, None, npmrc)?;
        Ok(())
    }

    fn add_command(&mut self, program: &Template, stdio: &Stdio) -> Result<(), String> {
        let mut path = path_of(program).ok_or(OPEN_COMMAND)?;
        if path.contains('/') && !is_rooted(&path) && program.as_literal().is_some() {
            path = format!("{}/{path}", start_folder(stdio)?);
        }
        self.subjects.push(Subject::Command(tidy_path(&path)));
        Ok(())
    }

    fn add_packages(&mut self, request: &Request, pin: Option<&Runtime>) {
        let ecosystem = request.ecosystem;
        let sign = if ecosystem == Ecosystem::Npm { "@" } else { "==" };
        // What a pin starts is written in its own file, and so is judged too.
        let pinned = pin.map(|runtime| format!("{}{sign}{}", runtime.package(), runtime.version()));
        for spec in
            std::iter::once(pinned.as_ref().unwrap_or(&request.spec)).chain(&request.settings.with)
        {
            let name = split(ecosystem, spec).map_or("", |(name, _)| name);
            let subject = match ecosystem {
                Ecosystem::Npm => Subject::Npm { name: name.to_owned(), spec: spec.clone() },
                Ecosystem::Pypi => {
                    Subject::Pypi { name: python_name(name), spec: python_name(spec) }
                }
            };
            if pin.is_none() && exact_version(ecosystem, spec).is_none() {
                self.floating.get_or_insert_with(|| subject.to_string());
            }
            self.subjects.push(subject);
        }
    }

    fn add_what_a_package_starts(&mut self, request: &Request) -> Result<(), String> {
        // After `--package`, a runner starts any program on PATH, whether or not the package has it.
        let own_name = request.package().rsplit('/').next().unwrap_or_default();
        if let Some(program) = &request.settings.bin
            && (program.contains(['/', '\\', ' ', ';'])
                || !python_name(program).contains(&python_name(own_name)))
        {
            self.subjects.push(Subject::Command(tidy_path(program)));
        }
        if request.python.as_ref().is_some_and(|python| python.contains(['/', '\\'])) {
            return Err("`--python` names a program".into());
        }
        let is_plain_version = |text: &str| !text.contains([':', '/', '@']);
        if !request.settings.overrides.values().all(|it| it.as_str().is_some_and(is_plain_version))
        {
            return Err("`pin.overrides` may put another package in a dependency's place".into());
        }
        Ok(())
    }
}

fn start_folder(stdio: &Stdio) -> Result<String, &'static str> {
    match &stdio.cwd {
        Some(cwd) => path_of(cwd).ok_or("a placeholder stands in its `cwd`"),
        None => Ok(".".to_owned()),
    }
}

/// The lists of addresses in the server's `env` and in the project's `.npmrc`.
fn registries_in_settings(
    ecosystem: Ecosystem,
    stdio: &Stdio,
    env: &[(String, Template)],
    npmrc: &dyn Fn(&str) -> String,
) -> Result<Vec<String>, String> {
    if stdio.env_file.is_some() {
        return Err("its `envFile` may name another registry".into());
    }
    let mut settings = registry::in_env(ecosystem, env)?;
    if ecosystem == Ecosystem::Npm {
        settings.extend(registry::in_npmrc(&npmrc(&start_folder(stdio)?))?);
    }
    Ok(settings.into_iter().map(|(_name, addresses)| addresses).collect())
}

fn may_divert(key: &str, value: &Template) -> bool {
    let is_memory_limit =
        |text: &str| text.split(' ').all(|option| option.starts_with("--max-old-space-size="));
    // Passing a variable on unchanged diverts nothing, and neither does a limit on memory.
    let is_harmless = value.as_variable() == Some(key)
        || (key == "NODE_OPTIONS" && value.as_literal().is_some_and(is_memory_limit));
    let name = key.to_uppercase();
    !is_harmless && DIVERTING_VARIABLES.split(' ').any(|pattern| matches_pattern(pattern, &name))
}

/// The path, with `.` for the project root and `~` for the home folder. `None` if a variable is in it.
fn path_of(template: &Template) -> Option<String> {
    let mut path = String::new();
    for part in template.parts() {
        match part {
            Part::Literal(text) => path.push_str(&text.replace('\\', "/")),
            Part::WorkspaceFolder if path.is_empty() => path.push('.'),
            Part::UserHome if path.is_empty() => path.push('~'),
            _ => return None,
        }
    }
    Some(path)
}

fn is_rooted(path: &str) -> bool {
    path.starts_with(['/', '~']) || path.get(1..2) == Some(":")
}

/// One spelling for a path: no `..` but at its start, and `./` before a relative one.
pub(super) fn tidy_path(path: &str) -> String {
    if !path.contains('/') {
        return path.to_owned();
    }
    let mut names = Vec::new();
    for name in path.split('/').filter(|name| !matches!(*name, "" | ".")) {
        if name == ".." && names.last().is_some_and(|last| !matches!(*last, ".." | "~")) {
            names.pop();
        } else {
            names.push(name);
        }
    }
    let start = match names.first() {
        _ if path.starts_with('/') => "/",
        Some(&"..") => "",
        _ if is_rooted(path) => "",
        _ => "./",
    };
    start.to_owned() + &names.join("/")
}

/// The index takes these spellings for one name.
pub(super) fn python_name(name: &str) -> String {
    name.to_lowercase().replace(['_', '.'], "-")
}

/// An image's registry and the rest, with what Docker fills in.
pub(super) fn split_image(image: &str) -> (String, String) {
    let (host, path) = match image.split_once('/') {
        Some((first, rest)) if first.contains(['.', ':']) || first == "localhost" => (first, rest),
        _ => ("docker.io", image),
    };
    let is_official = host == "docker.io" && !path.contains('/');
    (host.to_lowercase(), if is_official { format!("library/{path}") } else { path.to_owned() })
}

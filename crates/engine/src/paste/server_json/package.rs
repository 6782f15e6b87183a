//! Makes the command that starts one package of a `server.json`.

use mcp_env_translate::is_variable_name;
use serde_json::{Map, Value, json};

use super::schema::Package;
use super::values::{Values, literal};

const PUBLIC_HOSTS: [&str; 6] = [
    "registry.npmjs.org",
    "pypi.org",
    "api.nuget.org",
    "docker.io",
    "registry-1.docker.io",
    "index.docker.io",
];
/// Other flags in an npm package's `runtimeArguments` are meant for Node or Docker, and npx would misread them.
const NPX_FLAGS: [&str; 7] =
    ["-y", "--yes", "-q", "-p", "--package", "--registry", "--node-options"];
/// Some files give these the value `true`.
const RUNNER_SWITCHES: [&str; 8] =
    ["-i", "--interactive", "--rm", "--init", "--read-only", "-y", "--yes", "-q"];
/// After one of these, a runner takes the name of a program and not of a package.
const PACKAGE_FLAGS: [&str; 2] = ["--from", "--package"];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Runner {
    Npx,
    Uvx,
    Dnx,
    Docker,
}

impl Runner {
    fn of(registry_type: &str) -> Option<Self> {
        match registry_type {
            "npm" => Some(Self::Npx),
            "pypi" => Some(Self::Uvx),
            "nuget" => Some(Self::Dnx),
            "oci" | "docker" => Some(Self::Docker),
            _ => None,
        }
    }

    /// The program, and the arguments with which it asks no question and keeps stdin open.
    fn command(self) -> (&'static str, &'static [&'static str]) {
        match self {
            Self::Npx => ("npx", &["-y"]),
            Self::Uvx => ("uvx", &[]),
            Self::Dnx => ("dnx", &["--yes"]),
            Self::Docker => ("docker", &["run", "-i", "--rm"]),
        }
    }
}

/// A command line in the making: `RUNNER runner_args… program own_args…`.
struct CommandLine<'a> {
    runner: Runner,
    package: &'a Package,
    runner_args: Vec<String>,
    /// The package with its version, or a program in it.
    program: String,
    /// `None` until the file's own arguments have named the package.
    own_args: Option<Vec<String>>,
    env: Map<String, Value>,
}

/// `None` for a package that no client can start by one command. `skipped` gains what is left out.
pub(super) fn entry(
    package: &Package,
    values: &mut Values<'_>,
    skipped: &mut Vec<String>,
) -> Option<Value> {
    let runner = Runner::of(&package.registry_type)?;
    let speaks_stdio = package.transport.as_ref().is_none_or(|it| it.kind == "stdio");
    if !speaks_stdio || package.identifier.is_empty() || package.identifier.starts_with('-') {
        return None;
    }
    let (command, first_args) = runner.command();
    let mut line = CommandLine {
        runner,
        package,
        runner_args: first_args.iter().map(|arg| (*arg).to_owned()).collect(),
        program: literal(&with_version(package, runner)),
        own_args: None,
        env: Map::new(),
    };
    for input in package.environment_variables.iter().flatten() {
        let key = input.name.clone()?;
        let variable = if is_variable_name(&key) { key.clone() } else { values.name_for(&key) };
        if let Some(value) = values.value(input, variable) {
            line.env.insert(key, value.to_string().into());
        }
    }
    line.use_own_registry();
    for input in package.runtime_arguments.iter().flatten() {
        line.add_runtime_argument(values.words(input), skipped);
    }
    if runner == Runner::Docker {
        line.pass_env_to_container();
    }

    let mut own_args = line.own_args.unwrap_or_default();
    for input in package.package_arguments.iter().flatten() {
        own_args.extend(values.words(input));
    }
    let mut args = line.runner_args;
    args.push(line.program);
    if runner == Runner::Dnx && !own_args.is_empty() {
        args.push("--".to_owned());
    }
    args.extend(own_args);
    Some(json!({ "command": command, "args": args, "env": line.env }))
}

fn with_version(package: &Package, runner: Runner) -> String {
    let id = &package.identifier;
    let has_tag = id.rsplit('/').next().is_some_and(|name| name.contains([':', '@']));
    match (package.version(), runner) {
        (None, _) => id.clone(),
        (Some(_), Runner::Docker) if has_tag => id.clone(),
        (Some(version), Runner::Docker) => format!("{id}:{version}"),
        (Some(version), _) => format!("{id}@{version}"),
    }
}

impl CommandLine<'_> {
    /// Without this, the runner would take the public package of the same name.
    fn use_own_registry(&mut self) {
        let Some(url) = &self.package.registry_base_url else { return };
        let url = url.trim_end_matches('/');
        let place = url.split_once("://").map_or(url, |(_scheme, rest)| rest);
        let host = place.split('/').next().unwrap_or_default();
        if place.is_empty() || PUBLIC_HOSTS.contains(&host) {
            return;
        }
        match self.runner {
            Runner::Npx => {
                self.env.insert("npm_config_registry".into(), literal(&format!("{url}/")).into());
            }
            Runner::Uvx => {
                let index = format!("{}/simple", url.trim_end_matches("/simple"));
                self.env.insert("UV_DEFAULT_INDEX".into(), literal(&index).into());
            }
            Runner::Dnx => self.runner_args.extend(["--source".to_owned(), literal(url)]),
            Runner::Docker if self.program.starts_with(place) => {}
            Runner::Docker => self.program = format!("{}/{}", literal(place), self.program),
        }
    }

    /// Many files spell out a whole command line here, with the runner's usual flags and the package.
    fn add_runtime_argument(&mut self, mut words: Vec<String>, skipped: &mut Vec<String>) {
        if matches!(&words[..], [flag, value] if RUNNER_SWITCHES.contains(&&**flag) && value == "true")
        {
            words.pop();
        }
        if let Some(own_args) = &mut self.own_args {
            own_args.extend(words);
            return;
        }
        let has_package_flag = self.runner_args.iter().any(|arg| PACKAGE_FLAGS.contains(&&**arg));
        match &words[..] {
            [flag, source] if PACKAGE_FLAGS.contains(&&**flag) => {
                let id = &self.package.identifier;
                self.runner_args.extend([flag.clone(), self.pin_source(source)]);
                self.program = literal(id.rsplit('/').next().unwrap_or(id));
            }
            [program] if has_package_flag && !program.starts_with('-') => {
                self.program.clone_from(program);
                self.own_args = Some(Vec::new());
            }
            [word] if self.is_the_package(word) => self.own_args = Some(Vec::new()),
            [word] if self.runner_args.contains(word) => {}
            [flag, ..] if self.runner == Runner::Npx && !NPX_FLAGS.contains(&&**flag) => {
                skipped.push(format!("the runtime argument `{flag}`"));
            }
            _ => self.runner_args.extend(words),
        }
    }

    /// Adds the version to the value of `--from`, if that is the package or `package[extra]`.
    fn pin_source(&self, source: &str) -> String {
        let is_the_package = source.split('[').next() == Some(&self.package.identifier);
        let sign = if self.runner == Runner::Uvx { "==" } else { "@" };
        match self.package.version() {
            Some(version) if is_the_package => format!("{source}{sign}{}", literal(version)),
            _ => source.to_owned(),
        }
    }

    fn is_the_package(&self, word: &str) -> bool {
        let after_name = word.strip_prefix(untagged(&self.package.identifier));
        after_name.is_some_and(|rest| rest.is_empty() || rest.starts_with([':', '@']))
            || untagged(word) == untagged(&self.program)
    }

    fn pass_env_to_container(&mut self) {
        for name in self.env.keys() {
            if self.runner_args.iter().all(|arg| arg.split('=').next() != Some(name)) {
                self.runner_args.extend(["-e".to_owned(), name.clone()]);
            }
        }
    }
}

/// An image's name without its tag, and without Docker's own host.
fn untagged(image: &str) -> &str {
    let image = image.trim_start_matches("docker.io/");
    match image.rsplit_once(':') {
        // A colon before a slash belongs to a registry's port.
        Some((name, tag)) if !tag.contains('/') => name,
        _ => image,
    }
}

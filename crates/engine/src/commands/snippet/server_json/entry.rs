//! Makes a manifest's entry of one package or remote of a `server.json`.

use std::collections::BTreeMap;

use mcp_env_translate::{Part, Template, is_variable_name};
use mcp_model::{Diagnostic, Variable};
use serde_json::{Map, Value, json};

use super::super::not_taken;
use super::schema::{Input, Package, Transport};
use crate::import::variable_for;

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

pub(super) struct Builder<'a> {
    server: &'a str,
    pub(super) variables: Vec<Variable>,
    pub(super) notes: Vec<Diagnostic>,
}

impl<'a> Builder<'a> {
    pub(super) fn new(server: &'a str) -> Self {
        Self { server, variables: Vec::new(), notes: Vec::new() }
    }

    /// `None` for a package that no client can start by one command.
    pub(super) fn package(&mut self, package: &Package) -> Option<Value> {
        let id = package.identifier.as_str();
        if package.transport.as_ref().is_some_and(|transport| transport.kind != "stdio")
            || id.is_empty()
            || id.starts_with('-')
        {
            return None;
        }
        let mut env = Map::new();
        for input in package.environment_variables.iter().flatten() {
            let name = input.name.as_deref()?;
            let variable =
                if is_variable_name(name) { name.to_owned() } else { self.name_for(name) };
            env.extend(
                self.value(input, variable)
                    .map(|value| (name.to_owned(), value.to_string().into())),
            );
        }
        let version = package.version.as_deref().filter(|version| !version.is_empty());
        let with_version =
            |sign: &str| version.map_or(id.to_owned(), |version| format!("{id}{sign}{version}"));
        let base = package.registry_base_url.as_deref().map(|url| url.trim_end_matches('/'));
        let host =
            base.map(|url| url.split_once("://").map_or(url, |(_, rest)| rest)).unwrap_or_default();
        let base = base.filter(|_| {
            !host.is_empty() && !PUBLIC_HOSTS.contains(&host.split('/').next().unwrap_or_default())
        });
        let words = |line: &str| line.split_whitespace().map(str::to_owned).collect::<Vec<_>>();
        let (command, mut args, mut spec) = match package.registry_type.as_str() {
            "npm" => ("npx", words("-y"), with_version("@")),
            "pypi" => ("uvx", Vec::new(), with_version("@")),
            "nuget" => ("dnx", words("--yes"), with_version("@")),
            "oci" | "docker" if id.rsplit('/').next()?.contains([':', '@']) => {
                ("docker", words("run -i --rm"), id.to_owned())
            }
            "oci" | "docker" => ("docker", words("run -i --rm"), with_version(":")),
            _ => return None,
        };
        match (command, base) {
            (_, None) => {}
            ("npx", Some(base)) => {
                _ = env.insert("npm_config_registry".into(), text(&format!("{base}/")).into())
            }
            ("uvx", Some(base)) => {
                _ = env.insert(
                    "UV_DEFAULT_INDEX".into(),
                    text(&format!("{}/simple", base.trim_end_matches("/simple"))).into(),
                )
            }
            ("dnx", Some(base)) => args.extend(["--source".to_owned(), text(base)]),
            _ if !spec.starts_with(host) => spec = format!("{host}/{spec}"),
            _ => {}
        }

        let is_package = |word: &str| {
            word.strip_prefix(untagged(id))
                .is_some_and(|rest| rest.is_empty() || rest.starts_with([':', '@']))
                || untagged(word) == untagged(&spec)
        };
        let (mut skipped, mut program, mut after_package) = (Vec::new(), text(&spec), None);
        for input in package.runtime_arguments.iter().flatten() {
            let mut group = self.words(input);
            if group.len() == 2
                && RUNNER_SWITCHES.contains(&group[0].as_str())
                && group[1] == "true"
            {
                group.pop();
            }
            match (&mut group[..], &mut after_package) {
                (_, Some(own)) => Vec::extend(own, group),
                ([flag, from], _) if ["--from", "--package"].contains(&flag.as_str()) => {
                    if from.split('[').next() == Some(id)
                        && let Some(version) = version
                    {
                        from.push_str(&text(&format!(
                            "{}{version}",
                            if command == "uvx" { "==" } else { "@" }
                        )));
                    }
                    program = text(id.rsplit('/').next().unwrap_or(id));
                    args.extend(group);
                }
                // After `--from`, a plain word is the program.
                ([word], _)
                    if !word.starts_with('-')
                        && args.iter().any(|arg| arg == "--from" || arg == "--package") =>
                {
                    (program, after_package) = (word.clone(), Some(Vec::new()));
                }
                ([word], _) if is_package(word) => after_package = Some(Vec::new()),
                ([word], _) if args.contains(word) => {}
                ([flag, ..], _) if command == "npx" && !NPX_FLAGS.contains(&flag.as_str()) => {
                    skipped.push(format!("the runtime argument `{flag}`"))
                }
                _ => args.extend(group),
            }
        }
        self.notes.extend(not_taken(self.server, &skipped));
        if command == "docker" {
            let unnamed: Vec<_> = env
                .keys()
                .filter(|name| !args.iter().any(|arg| arg.split('=').next() == Some(name)))
                .collect();
            args.extend(unnamed.into_iter().flat_map(|name| ["-e".to_owned(), name.clone()]));
        }
        args.push(program);
        let mut own = after_package.unwrap_or_default();
        own.extend(package.package_arguments.iter().flatten().flat_map(|input| self.words(input)));
        args.extend(
            (command == "dnx" && !own.is_empty()).then(|| "--".to_owned()).into_iter().chain(own),
        );
        Some(json!({ "command": command, "args": args, "env": env }))
    }

    pub(super) fn remote(&mut self, remote: &Transport) -> Option<Value> {
        let transport = mcp_model::Transport::from_type(&remote.kind)?;
        let url = self.fill(remote.url.as_deref()?, &remote.variables, None);
        let (mut headers, mut skipped) = (Map::new(), Vec::new());
        for input in remote.headers.iter().flatten() {
            let name = input.name.as_deref()?;
            // An empty header is not an absent one, and an empty `Authorization` would stand in a login's way.
            let may_be_empty = |part: &Part| matches!(part, Part::VariableOr(_, default) if default.parts().next().is_none());
            match self
                .value(input, self.name_for(name))
                .filter(|value| !value.contains(may_be_empty))
            {
                Some(value) => _ = headers.insert(name.to_owned(), value.to_string().into()),
                None => skipped.push(format!("the optional header `{}`", name.escape_debug())),
            }
        }
        self.notes.extend(
            not_taken(self.server, &skipped)
                .map(|found| found.with_severity(mcp_model::Severity::Note)),
        );
        Some(json!({ "type": transport.as_str(), "url": url.to_string(), "headers": headers }))
    }

    /// The words of one argument. There are none if it is optional and has no value.
    fn words(&mut self, input: &Input) -> Vec<String> {
        let flag = input.name.as_deref().filter(|_| input.kind.as_deref() == Some("named"));
        let given = input.value.as_ref().or(input.default.as_ref());
        if let Some(flag) = flag {
            let is_switch = input.format.as_deref() == Some("boolean")
                || input
                    .default
                    .as_deref()
                    .is_some_and(|default| ["true", "false"].contains(&default));
            if is_switch && given.is_none_or(|given| !given.contains('{')) {
                let is_on = given.map_or(input.is_required, |given| given == "true");
                return if is_on { vec![text(flag)] } else { Vec::new() };
            }
            // With nothing said of a value, the flag is all there is. A description alone marks an option.
            if given.is_none()
                && input.value_hint.is_none()
                && input.format.is_none()
                && !input.is_secret
            {
                let needs_value = [
                    "path", "dir", "file", "url", "id", "name", "key", "token", "port", "host",
                    "org", "project",
                ]
                .iter()
                .any(|end| flag.ends_with(end));
                if !needs_value && (input.is_required || input.description.is_none()) {
                    return vec![text(flag)];
                }
            }
        }
        if given.is_none() && !input.is_required {
            return Vec::new();
        }
        let label = input.value_hint.as_deref().or(input.name.as_deref()).unwrap_or("argument");
        let value = self.value(input, self.name_for(label));
        value.map_or(Vec::new(), |value| {
            flag.map(text).into_iter().chain([value.to_string()]).collect()
        })
    }

    /// `None` for an input that the server can do without.
    fn value(&mut self, input: &Input, name: String) -> Option<Template> {
        let part = match (&input.value, input.default.as_ref().filter(|_| !input.is_secret)) {
            (Some(value), _) => return Some(self.fill(value, &input.variables, Some(input))),
            (None, Some(default)) => {
                Part::VariableOr(name.clone(), Box::new(Template::literal(default)))
            }
            (None, None) if input.is_required => Part::Variable(name.clone()),
            (None, None) if input.is_secret => Part::VariableOr(name.clone(), Box::default()),
            (None, None) => return None,
        };
        let mut variable = Variable::default();
        (variable.name, variable.secret) = (name, input.is_secret);
        variable.description.clone_from(&input.description);
        self.variables.push(variable);
        Some(part.into())
    }

    /// Replaces each `{name}` with a placeholder. `owner` is the input whose value this is.
    fn fill(
        &mut self,
        mut rest: &str,
        variables: &BTreeMap<String, Input>,
        owner: Option<&Input>,
    ) -> Template {
        let mut template = Template::default();
        while let Some((before, (label, after))) =
            rest.split_once('{').and_then(|(before, inner)| Some((before, inner.split_once('}')?)))
        {
            let declared = variables.get(label);
            let described = declared.or(owner);
            let is_optional = owner.is_some_and(|owner| !owner.is_required)
                && declared.is_some_and(|input| input.is_secret && !input.is_required);
            let input = Input {
                value: declared
                    .and_then(|input| input.value.clone())
                    .filter(|value| !value.contains('{')),
                default: declared.and_then(|input| input.default.clone()),
                description: described.and_then(|input| input.description.clone()),
                is_secret: described.is_some_and(|input| input.is_secret),
                is_required: !is_optional,
                ..Input::default()
            };
            let is_variable = declared.is_some() || is_variable_name(&label.replace('-', "_"));
            let value = if is_variable { self.value(&input, self.name_for(label)) } else { None };
            template.extend([Part::Literal(
                before.strip_suffix('$').filter(|_| is_variable).unwrap_or(before).to_owned(),
            )]);
            template.extend(
                value.unwrap_or_else(|| Template::literal(format!("{{{label}}}"))).parts().cloned(),
            );
            rest = after;
        }
        template.extend([Part::Literal(rest.to_owned())]);
        template
    }

    fn name_for(&self, label: &str) -> String {
        if is_variable_name(label) && !label.contains(|c: char| c.is_ascii_lowercase()) {
            label.to_owned()
        } else {
            variable_for(&format!("{} {label}", self.server))
        }
    }
}

/// Text as the manifest spells it, so that nothing in it is taken for a placeholder.
fn text(literal: &str) -> String {
    Template::literal(literal).to_string()
}

/// An image's name without its tag, and without Docker's own host.
fn untagged(image: &str) -> &str {
    let image = image.trim_start_matches("docker.io/");
    image.rsplit_once(':').filter(|(_, tag)| !tag.contains('/')).map_or(image, |(name, _)| name)
}

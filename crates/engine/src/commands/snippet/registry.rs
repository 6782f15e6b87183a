//! Turns a registry's `server.json` into a manifest. Its keys may be in camel case or snake case.

use mcp_env_translate::{Part, Template, is_variable_name};
use mcp_model::{Code, Diagnostic, Transport};
use serde_json::{Value, json};

use crate::import::variable_for;

pub(super) fn describes_a_server(root: &Value) -> bool {
    root["name"].is_string() && (root["packages"].is_array() || root["remotes"].is_array())
        || root["server"]["name"].is_string() && describes_a_server(&root["server"])
}

/// Takes the first package that runs over stdio, and otherwise the first remote.
pub(super) fn to_manifest(root: &Value, transport: Option<Transport>) -> Result<Value, Diagnostic> {
    let root = root.get("server").unwrap_or(root);
    let mut segments = text(root, "name").unwrap_or_default().rsplit(['/', '.']);
    let name = segments
        .find(|segment| !["", "mcp", "server", "mcp-server"].contains(segment))
        .unwrap_or("server");
    let reader = Reader { server: name };
    let offers = list(root, "packages")
        .filter_map(|package| reader.package(package))
        .chain(list(root, "remotes").filter_map(|remote| reader.remote(remote)));
    let fits = |entry: &Value| {
        transport.is_none_or(|wanted| {
            Transport::from_type(entry["type"].as_str().unwrap_or("stdio")) == Some(wanted)
        })
    };
    let entry = { offers }.find(fits).ok_or_else(|| {
        Diagnostic::error(
            Code::TRANSPORT_UNKNOWN,
            "the server.json offers no remote and no npm, PyPI, OCI or NuGet package that fits",
        )
        .with_hint("add the server by its command, as in `mcpsync add NAME -- COMMAND`")
    })?;
    Ok(json!({ "mcpServers": { name: entry } }))
}

fn get<'v>(object: &'v Value, camel_case: &str) -> &'v Value {
    object.get(camel_case).unwrap_or_else(|| &object[variable_for(camel_case).to_lowercase()])
}

fn text<'v>(object: &'v Value, key: &str) -> Option<&'v str> {
    get(object, key).as_str().filter(|text| !text.is_empty())
}

fn list<'v>(object: &'v Value, key: &str) -> impl Iterator<Item = &'v Value> + use<'v> {
    get(object, key).as_array().into_iter().flatten()
}

struct Reader<'a> {
    server: &'a str,
}

impl Reader<'_> {
    fn package(&self, package: &Value) -> Option<Value> {
        let id = text(package, "identifier").or(text(package, "name"))?;
        text(&package["transport"], "type")
            .is_none_or(|transport| transport == "stdio")
            .then_some(())?;
        let version = text(package, "version");
        let at =
            |sign: &str| version.map_or(id.to_owned(), |version| format!("{id}{sign}{version}"));
        let env = self.pairs(package, "environmentVariables");
        let (command, first, spec): (_, &[&str], _) =
            match text(package, "registryType").or(text(package, "registryName"))? {
                "npm" => ("npx", &["-y"], at("@")),
                "pypi" => ("uvx", &[], at("@")),
                "nuget" => ("dnx", &["--yes"], at("@")),
                "oci" | "docker" if id.rsplit('/').next()?.contains([':', '@']) => {
                    ("docker", &["run", "-i", "--rm"], id.to_owned())
                }
                "oci" | "docker" => ("docker", &["run", "-i", "--rm"], at(":")),
                _ => return None,
            };
        let mut args: Vec<String> = first.iter().map(|&arg| arg.to_owned()).collect();
        args.extend(
            self.arguments(package, "runtimeArguments")
                .filter(|arg| !first.contains(&arg.as_str())),
        );
        if command == "docker" {
            args.extend(env.keys().flat_map(|name| ["-e".to_owned(), name.clone()]));
        }
        args.push(Template::literal(spec).to_string());
        let own: Vec<_> = self.arguments(package, "packageArguments").collect();
        args.extend(
            (command == "dnx" && !own.is_empty()).then(|| "--".to_owned()).into_iter().chain(own),
        );
        Some(
            json!({ "command": text(package, "runtimeHint").unwrap_or(command), "args": args, "env": env }),
        )
    }

    fn remote(&self, remote: &Value) -> Option<Value> {
        let transport =
            Transport::from_type(text(remote, "type").or(text(remote, "transportType"))?)?;
        let url = self.fill(text(remote, "url")?, remote).to_string();
        Some(
            json!({ "type": transport.as_str(), "url": url, "headers": self.pairs(remote, "headers") }),
        )
    }

    fn pairs(&self, object: &Value, key: &str) -> serde_json::Map<String, Value> {
        let pair = |input: &Value| {
            let name = text(input, "name")?;
            let variable = if key != "headers" && is_variable_name(name) {
                name.to_owned()
            } else {
                self.variable(name)
            };
            Some((
                name.to_owned(),
                self.value(input, variable, key != "headers")?.to_string().into(),
            ))
        };
        list(object, key).filter_map(pair).collect()
    }

    fn arguments(&self, package: &Value, key: &str) -> impl Iterator<Item = String> {
        let words = |argument: &Value| {
            let flag = text(argument, "name").filter(|_| text(argument, "type") == Some("named"));
            let label = text(argument, "valueHint").or(flag).unwrap_or("argument");
            let is_bare = text(argument, "valueHint").is_none()
                && get(argument, "isRequired") != true
                && argument.get("format").is_none()
                && argument.get("description").is_none();
            match (flag, self.value(argument, self.variable(label), false)) {
                (Some(flag), None) if is_bare => vec![Template::literal(flag)],
                (flag, Some(value)) => {
                    flag.map(Template::literal).into_iter().chain([value]).collect()
                }
                (_, None) => Vec::new(),
            }
        };
        list(package, key)
            .flat_map(words)
            .map(|word| word.to_string())
            .collect::<Vec<_>>()
            .into_iter()
    }

    /// `None` for an input that the server can do without. `may_be_empty` is false where an empty value would be sent as one.
    fn value(&self, input: &Value, variable: String, may_be_empty: bool) -> Option<Template> {
        let is_secret = get(input, "isSecret") == true;
        Some(match (text(input, "value"), text(input, "default").filter(|_| !is_secret)) {
            (Some(value), _) => self.fill(value, input),
            (None, Some(default)) => {
                Part::VariableOr(variable, Box::new(Template::literal(default))).into()
            }
            (None, None) if get(input, "isRequired") == true || (is_secret && !may_be_empty) => {
                Part::Variable(variable).into()
            }
            (None, None) if is_secret => Part::VariableOr(variable, Box::default()).into(),
            (None, None) => return None,
        })
    }

    /// Replaces each `{name}` with a placeholder.
    fn fill(&self, mut rest: &str, owner: &Value) -> Template {
        let mut template = Template::default();
        while let Some((before, (name, after))) =
            rest.split_once('{').and_then(|(before, inner)| Some((before, inner.split_once('}')?)))
        {
            let declared = owner["variables"].get(name);
            let value =
                match declared.and_then(|input| self.value(input, self.variable(name), false)) {
                    Some(value) => value,
                    None if declared.is_some() || is_variable_name(&name.replace('-', "_")) => {
                        Part::Variable(self.variable(name)).into()
                    }
                    None => Template::literal(format!("{{{name}}}")),
                };
            template.extend(
                std::iter::once(Part::Literal(before.to_owned())).chain(value.parts().cloned()),
            );
            rest = after;
        }
        template.extend([Part::Literal(rest.to_owned())]);
        template
    }

    fn variable(&self, label: &str) -> String {
        if is_variable_name(label) && !label.contains(|c: char| c.is_ascii_lowercase()) {
            label.to_owned()
        } else {
            variable_for(&format!("{} {label}", self.server))
        }
    }
}

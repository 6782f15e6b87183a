//! The keys about variables and runtimes: `variables`, `session`, `dotenv`, `pin` and `forEach`.

use jsonc_parser::ast::Value as Node;
use mcp_env_translate::{Part, Template, is_variable_name};
use serde_json::Value;

use super::node::{Member, Members, Reader, is_comment, to_value};
use crate::pin::{ForEach, ProbeCall, Settings};
use crate::{Variable, did_you_mean, keys};

impl Reader {
    fn text_at(&mut self, members: Members<'_, '_>, key: &str) -> Option<String> {
        members.get(key).and_then(|member| self.scalar_text(member)).map(str::to_owned)
    }

    fn map_at(&mut self, members: Members<'_, '_>, key: &str) -> serde_json::Map<String, Value> {
        if let Some(member) = members.get(key)
            && self.object(member).is_some()
            && let Some(Value::Object(map)) = to_value(member.node)
        {
            return map;
        }
        serde_json::Map::new()
    }

    pub(super) fn variables(&mut self, member: Member<'_, '_>) -> Vec<Variable> {
        let members = self.object(member).into_iter().flat_map(Members::iter);
        members
            .filter(|member| !is_comment(member.key) || declares_variable(*member))
            .filter_map(|member| self.variable(member))
            .collect()
    }

    fn variable(&mut self, member: Member<'_, '_>) -> Option<Variable> {
        if !is_variable_name(member.key) {
            return self.invalid(
                member,
                "cannot be a variable's name",
                "use letters, digits and `_`",
            );
        }
        let members = self.known_object(member, keys::VARIABLE)?;
        let kind = members.get("type").and_then(|kind| match self.text(kind)? {
            "boolean" => Some("bool".to_owned()),
            name if keys::TYPES.contains(&name) => Some(name.to_owned()),
            name => {
                let hint = did_you_mean(name, keys::TYPES.iter().copied())
                    .unwrap_or_else(|| "the key may also be left out".into());
                self.invalid(kind, "must be `string`, `number`, `bool`, `port` or `url`", &hint)
            }
        });
        let secret =
            members.get("secret").and_then(|secret| self.boolean(secret)).unwrap_or_default();
        Some(Variable {
            name: member.key.to_owned(),
            kind,
            description: self.text_at(members, "description"),
            secret,
        })
    }

    pub(super) fn session(&mut self, member: Member<'_, '_>) -> Option<String> {
        match self.text(member)? {
            "" => self.invalid(member, "is empty", "name a session, such as `default`"),
            name => Some(name.to_owned()),
        }
    }

    pub(super) fn dotenv(&mut self, member: Member<'_, '_>) -> Vec<Template> {
        let items: Vec<_> = match member.node {
            Node::StringLit(_) => vec![member],
            _ => self.list(member).collect(),
        };
        let is_variable = |part: &Part| {
            !matches!(part, Part::Literal(_) | Part::WorkspaceFolder | Part::UserHome)
        };
        let mut files = Vec::new();
        for item in items {
            match self.path(item) {
                Some(file) if file.contains(is_variable) => {
                    let hint = "only `${userHome}` and `${workspaceFolder}` are known before the file is read";
                    self.refuse(item, "cannot hold a variable", hint);
                }
                file => files.extend(file),
            }
        }
        files
    }

    pub(super) fn pin(&mut self, member: Member<'_, '_>) -> Option<Box<Settings>> {
        if member.node.as_boolean_lit().is_some_and(|boolean| boolean.value) {
            return Some(Box::default());
        }
        let members = self.known_object(member, keys::PIN)?;
        Some(Box::new(Settings {
            with: members.get("with").map(|with| self.texts(with)).unwrap_or_default(),
            overrides: self.map_at(members, "overrides").into_iter().collect(),
            bin: self.text_at(members, "bin"),
            node: self.text_at(members, "node"),
        }))
    }

    pub(super) fn for_each(&mut self, member: Member<'_, '_>) -> Option<Box<ForEach>> {
        // The short form, `"forEach": "tsconfig"`, is the value of `find` alone.
        let (members, find) = if matches!(member.node, Node::StringLit(_)) {
            (Members(&[]), Some(member))
        } else {
            let members = self.known_object(member, keys::FOR_EACH)?;
            (members, members.get("find"))
        };
        if let Some(find) = find
            && self.text(find)? != "tsconfig"
        {
            return self.invalid(
                find,
                "must be `tsconfig`",
                "only TypeScript projects can be found",
            );
        }
        Some(Box::new(ForEach {
            exclude: members
                .get("exclude")
                .map(|folders| self.paths_in_project(folders))
                .unwrap_or_default(),
            projects: members.get("projects").map(|files| self.paths_in_project(files)),
            probe: members.get("probe").and_then(|probe| self.probe(probe)),
        }))
    }

    fn probe(&mut self, member: Member<'_, '_>) -> Option<ProbeCall> {
        let members = self.known_object(member, keys::PROBE)?;
        let tool = self
            .text_at(members, "tool")
            .or_else(|| self.invalid(member, "needs a `tool`", "name the tool to call"))?;
        Some(ProbeCall {
            tool,
            arguments: self.map_at(members, "arguments"),
            require: self.text_at(members, "require"),
        })
    }

    /// Paths from the project root, with `/` and without `.`.
    fn paths_in_project(&mut self, member: Member<'_, '_>) -> Vec<String> {
        let tidy = |path: &String| {
            path.split(['/', '\\'])
                .filter(|part| !["", "."].contains(part))
                .collect::<Vec<_>>()
                .join("/")
        };
        let paths = self.texts(member);
        if paths.iter().any(|path| {
            path.starts_with(['/', '\\'])
                || path.contains([':', '*'])
                || path.split(['/', '\\']).any(|part| part == "..")
        }) {
            self.refuse(
                member,
                "must hold paths inside the project, with no `*`",
                "write each from the project root",
            );
        }
        paths.iter().map(tidy).collect()
    }
}

/// A variable's name may start with `_`, as a comment's key does.
fn declares_variable(member: Member<'_, '_>) -> bool {
    is_variable_name(member.key) && member.node.as_object().is_some()
}

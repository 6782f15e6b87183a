//! The keys at the top of a manifest.

use std::collections::HashSet;

use jsonc_parser::ast::Value as Node;
use jsonc_parser::common::Ranged;
use mcp_env_translate::is_variable_name;
use serde_json::Value;

use super::node::{Member, Members, Reader, has_comment_sign, is_comment, to_value};
use super::server::is_patch;
use super::{Content, Patch};
use crate::spelling::meant_key;
use crate::{Code, Diagnostic, Input, Launcher, Manifest, did_you_mean, keys};

impl Reader {
    pub(super) fn top(&mut self, root: &Node<'_>) -> Content {
        let mut content = Content::default();
        let Some(top) = self.object(Member { key: "the manifest", key_offset: 0, node: root })
        else {
            return content;
        };
        // The rest of a newer version's file would only give misleading errors.
        if let Some(version) = top.get("version")
            && !looks_like_a_server(version)
            && self.version(version).is_none()
        {
            return content;
        }
        let has_container = top.get("mcpServers").is_some() || top.get("servers").is_some();
        if !has_container && top.iter().any(looks_like_a_server) {
            // The servers stand at the top, among the settings, as some READMEs write them.
            let (servers, settings): (Vec<_>, Vec<_>) = top.0.iter().cloned().partition(|member| {
                let key = member.name.as_str();
                let member = Member { key, key_offset: member.range.start, node: &member.value };
                is_server_at_top(member)
            });
            self.settings(Members(&settings), &mut content);
            self.servers(Members(&servers), &mut content);
        } else {
            self.settings(top, &mut content);
            if let Some(servers) = self.container(top) {
                self.servers(servers, &mut content);
            }
        }
        content
    }

    fn settings(&mut self, settings: Members<'_, '_>, content: &mut Content) {
        self.check_keys(settings, keys::TOP);
        let manifest = &mut content.manifest;
        for member in settings.iter().filter(|member| !member.is_null()) {
            match member.key {
                "targets" => manifest.targets = Some(self.texts(member)),
                "use" => manifest.groups_in_use = Some(self.texts(member)),
                "allow" => manifest.allow = self.codes(member),
                "launcher" => manifest.launcher = self.launcher(member),
                "systems" => manifest.systems = self.systems(member),
                "inputs" => manifest.inputs = self.inputs(member),
                "variables" => manifest.variables = self.variables(member),
                "session" => manifest.session = self.session(member),
                "lazy" => manifest.lazy = self.boolean(member),
                "dotenv" => manifest.dotenv = Some(self.dotenv(member)),
                "extends" => content.extends = self.extends(member),
                "policy" => manifest.policies.extend(self.policy(member)),
                _ => {}
            }
        }
    }

    /// The object that holds the servers.
    fn container<'n, 'a>(&mut self, top: Members<'n, 'a>) -> Option<Members<'n, 'a>> {
        match (top.get("mcpServers"), top.get("servers")) {
            (Some(_), Some(second)) => {
                let hint = "move its servers into `mcpServers`";
                self.invalid(second, "cannot stand beside `mcpServers`", hint)
            }
            (Some(container), None) | (None, Some(container)) => self.object(container),
            (None, None) => self.refuse_misspelt_container(top),
        }
    }

    fn servers(&mut self, entries: Members<'_, '_>, content: &mut Content) {
        content.manifest.servers.reserve_exact(entries.0.len());
        for entry in entries.iter() {
            if is_patch(entry) {
                let range = entry.key_offset..entry.node.end();
                let may_be_comment = is_comment(entry.key) && !has_misspelt_address(entry);
                content.patches.push(Patch { name: entry.key.to_owned(), range, may_be_comment });
            } else if entry.node.as_object().is_some() || !is_comment(entry.key) {
                content.manifest.servers.extend(self.server(entry));
            }
        }
    }

    /// Reading `mcpservers` as "no servers" would remove every entry from every client.
    fn refuse_misspelt_container<T>(&mut self, top: Members<'_, '_>) -> Option<T> {
        let holds_servers = |member: &Member<'_, '_>| {
            member
                .node
                .as_object()
                .is_some_and(|o| Members(&o.properties).iter().any(looks_like_a_server))
        };
        let member = top.iter().find(|member| !is_comment(member.key) && holds_servers(member))?;
        if self.rules.is_strict && meant_key(member.key, keys::TOP).is_some() {
            // It has been refused as an unknown key, with the right one.
            return None;
        }
        self.invalid(member, "holds servers, but is no key of the manifest", "name it `mcpServers`")
    }

    fn version(&mut self, member: Member<'_, '_>) -> Option<()> {
        match self.number(member)? {
            version if version > Manifest::VERSION as f64 => {
                let message = format!(
                    "this is version {version} of the manifest, and mcpsync reads up to {}",
                    Manifest::VERSION
                );
                self.report(
                    member.node.start(),
                    Diagnostic::error(Code::NEWER_VERSION, message).with_hint("upgrade mcpsync"),
                );
                None
            }
            1.0 => Some(()),
            _ => self.invalid(member, "must be 1", "the key may also be left out"),
        }
    }

    fn launcher(&mut self, member: Member<'_, '_>) -> Option<Launcher> {
        let name = self.text(member)?;
        let hint = || {
            did_you_mean(name, ["sh", "mcpsync", "none"])
                .unwrap_or_else(|| "the default is `sh`".into())
        };
        Launcher::from_name(name)
            .or_else(|| self.invalid(member, "must be `sh`, `mcpsync` or `none`", &hint()))
    }

    fn systems(&mut self, member: Member<'_, '_>) -> Vec<String> {
        let mut systems = self.texts(member);
        if let Some(unknown) = systems.iter().find(|name| !keys::SYSTEMS.contains(&name.as_str())) {
            let hint = did_you_mean(unknown, keys::SYSTEMS.iter().copied())
                .unwrap_or_else(|| "the key may also be left out".into());
            self.refuse(member, "may hold only `linux`, `macos` and `windows`", &hint);
            systems.clear();
        }
        systems
    }

    fn inputs(&mut self, member: Member<'_, '_>) -> Vec<Input> {
        let mut inputs: Vec<Input> = Vec::new();
        let mut ids = HashSet::new();
        for item in self.list(member) {
            match self.input(item) {
                Some(input) if !ids.insert(input.id.clone()) => {
                    self.refuse(item, "has two items with one `id`", "keep one of the two");
                }
                input => inputs.extend(input),
            }
        }
        inputs
    }

    fn input(&mut self, item: Member<'_, '_>) -> Option<Input> {
        let members = self.object(item)?;
        // Any other key goes to VS Code as it is, so only a misspelling of our own can be told.
        for member in members.iter().filter(|member| !is_comment(member.key)) {
            if meant_key(member.key, keys::INPUT).is_some_and(|meant| meant != member.key) {
                self.report_unknown_key(member, keys::INPUT);
            }
        }
        let id = members.get("id").or_else(|| {
            self.invalid(item, "has an item with no `id`", "add the name that `${input:…}` uses")
        })?;
        let env = members.get("env").and_then(|env| match self.text(env)? {
            name if is_variable_name(name) => Some(name.to_owned()),
            _ => self.invalid(env, "must be a variable's name", "write it without `${}`"),
        });
        let Value::Object(mut prompt) = to_value(item.node)? else { return None };
        prompt.retain(|key, _| key != "id" && key != "env");
        Some(Input { id: self.text(id)?.to_owned(), env, prompt })
    }
}

/// Whether a member is a server or a patch, in a file that has those among its settings.
fn is_server_at_top(member: Member<'_, '_>) -> bool {
    if member.node.as_object().is_none() || has_comment_sign(member.key) {
        return false;
    }
    match member.key {
        "variables" => false,
        "policy" | "extends" => looks_like_a_server(member),
        _ => true,
    }
}

/// A server may be named `x-files`, and a typo must not turn it into a comment.
fn has_misspelt_address(entry: Member<'_, '_>) -> bool {
    let Some(object) = entry.node.as_object() else { return false };
    Members(&object.properties)
        .iter()
        .any(|member| matches!(meant_key(member.key, keys::SERVER), Some("command" | "url")))
}

fn looks_like_a_server(member: Member<'_, '_>) -> bool {
    member
        .node
        .as_object()
        .is_some_and(|object| ["command", "url"].iter().any(|key| object.get_string(key).is_some()))
}

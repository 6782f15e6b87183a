//! Takes out of a source each server that breaks a policy.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};

use mcp_model::{Endpoint, Policy};

use crate::{Project, Source};

impl Source {
    pub(super) fn add_policies(&mut self, policies: Vec<Policy>, project: &Project<'_>) {
        self.manifest.policies.extend(policies);
        self.enforce_policies(project);
    }

    /// A server that is switched off is taken out too, since a client could switch it on, but is no error.
    pub(super) fn enforce_policies(&mut self, project: &Project<'_>) {
        if self.manifest.policies.is_empty() {
            return;
        }
        let declared = self.declared.get_or_insert_with(|| self.manifest.servers.clone());
        let instances: HashMap<_, _> =
            self.instances.iter().map(|(declared, instance)| (instance, declared)).collect();
        let declared_as = |name: &String| (*instances.get(name).unwrap_or(&name)).clone();
        let mut pins = HashMap::new();
        for server in &self.manifest.servers {
            if let Endpoint::Stdio(stdio) = &server.endpoint {
                pins.insert(declared_as(&server.name), stdio.runtime.clone());
            }
        }
        let texts = RefCell::new(HashMap::new());
        let npmrc = |folder: &str| -> String {
            let mut texts = texts.borrow_mut();
            texts.entry(folder.to_owned()).or_insert_with(|| project.npmrc_texts(folder)).clone()
        };
        let mut refused = HashSet::new();
        let mut reported: HashSet<_> = self.diagnostics.iter().cloned().collect();
        for server in declared.iter() {
            // A `forEach` server that has no project yet starts nothing.
            if server.for_each.is_some() && !pins.contains_key(&server.name) {
                continue;
            }
            let pin = pins.get(&server.name).and_then(Option::as_ref);
            for policy in &self.manifest.policies {
                let Err(violation) = policy.judge(server, pin, &npmrc) else { continue };
                refused.insert(&server.name);
                if server.enabled && reported.insert(violation.clone()) {
                    self.diagnostics.push(violation);
                }
                break;
            }
        }
        self.manifest.servers.retain(|server| !refused.contains(&declared_as(&server.name)));
    }
}

impl Project<'_> {
    /// Every `.npmrc` from a folder of the project up to the repository's root, since which of them
    /// npm reads depends on what is installed.
    pub(crate) fn npmrc_texts(&self, folder: &str) -> String {
        let mut texts = String::new();
        let start =
            self.reader.real_path(&self.root.join(folder)).unwrap_or_else(|_| self.root.clone());
        for folder in start.ancestors().take_while(|folder| folder.starts_with(self.repository())) {
            // A link may lead to the user's own file, of which no message may show anything.
            if let Ok(path) = self.reader.real_path(&folder.join(".npmrc"))
                && path.starts_with(self.repository())
                && let Ok(Some(content)) = self.reader.read(&path)
            {
                texts.extend([&content.text, "\n"]);
            }
        }
        texts
    }
}

//! `mcpsync use`

use std::collections::BTreeMap;

use mcpsync_engine::Project;
use serde_json::json;

use super::write;
use crate::args::UseArgs;
use crate::failure::{Failure, Status};
use crate::output::{BOLD, DIM, GREEN, Output, PLAIN};

pub(super) fn run(
    project: &Project<'_>,
    args: &UseArgs,
    output: &mut Output,
) -> Result<Status, Failure> {
    if args.all || !args.groups.is_empty() {
        let groups = (!args.all).then_some(&args.groups[..]);
        return write::run(project, &args.write, false, output, |options| {
            project.use_groups(groups, options)
        });
    }
    let source = project.manifest()?;
    let mut members: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for server in source.declared() {
        for group in &server.groups {
            members.entry(group).or_default().push(&server.name);
        }
    }
    if members.is_empty() {
        output.line(r#"no server has a group; give one `"groups": ["NAME"]` in the manifest"#);
    }
    let (mut rows, mut groups) = (Vec::new(), Vec::new());
    for (group, servers) in members {
        let is_used = source.manifest().uses_group(group);
        let state = if is_used { (GREEN, "in use".into()) } else { (DIM, "off".into()) };
        rows.push(vec![(BOLD, group.to_owned()), state, (PLAIN, servers.join(", "))]);
        groups.push(json!({ "name": group, "in_use": is_used, "servers": servers }));
    }
    output.table(rows);
    Ok(output.succeed(json!({ "groups": groups })))
}

//! Finds the TypeScript projects of a repository. Their files are only read.

use std::collections::{HashMap, HashSet};

use camino::Utf8Path;
use mcp_model::Diagnostic;
use mcp_model::pin::{ForEach, ProjectRecord, Standing};
use mcpsync_config_edit::{Document, Layout, Syntax};

use super::{ProjectProbe, failure, tool};
use crate::Repository;
use crate::system::files;

/// Sorted by file. Those that are still to be probed stand as passed.
pub(super) async fn candidates(
    root: &Utf8Path,
    for_each: &ForEach,
) -> Result<Vec<ProjectProbe>, Diagnostic> {
    let mut files = match &for_each.projects {
        Some(listed) => listed
            .iter()
            .map(|path| {
                if root.join(path).is_dir() {
                    format!("{path}/tsconfig.json").trim_start_matches('/').to_owned()
                } else {
                    path.clone()
                }
            })
            .collect(),
        None => search(root, &for_each.exclude).await?,
    };
    files.sort_unstable();
    files.dedup();
    let repository = root.canonicalize_utf8().ok().map(Repository::holding_or_at);
    let mut found = Vec::new();
    for file in files {
        let mut project =
            ProjectProbe { project: ProjectRecord::new(&file, Standing::Pass), reason: None };
        match is_solution(&root.join(&file), repository.as_ref()) {
            Ok(true) if for_each.projects.is_none() => continue,
            Ok(_) => {}
            Err(reason) => project.settle(Standing::Fail, reason),
        }
        found.push(project);
    }
    mark_ambiguous(&mut found, for_each.projects.is_none());
    Ok(found)
}

/// Projects clash if they share a slug or, when they were searched for, if one is inside another.
/// The reason names the first such project.
fn mark_ambiguous(found: &mut [ProjectProbe], were_searched: bool) {
    let projects: Vec<_> = found.iter().map(|found| found.project.clone()).collect();
    let mut by_slug: HashMap<String, Vec<usize>> = HashMap::new();
    let mut by_folder = HashMap::new();
    for (index, project) in projects.iter().enumerate() {
        by_slug.entry(project.slug()).or_default().push(index);
        by_folder.insert(Utf8Path::new(&project.file).parent(), index);
    }
    let mut rivals = Vec::new();
    for (index, project) in projects.iter().enumerate() {
        let mut same_slug = by_slug.get(&project.slug()).into_iter().flatten().copied();
        rivals.push(Vec::from_iter(same_slug.find(|other| *other != index)));
    }
    if were_searched {
        for (inner, project) in projects.iter().enumerate() {
            for folder in Utf8Path::new(&project.file).ancestors().skip(2) {
                if let Some(&outer) = by_folder.get(&Some(folder)) {
                    rivals[inner].push(outer);
                    rivals[outer].push(inner);
                }
            }
        }
    }
    for (candidate, rivals) in found.iter_mut().zip(rivals) {
        let Some(first) = rivals.into_iter().min() else { continue };
        let (own, other) = (&candidate.project, &projects[first]);
        let reason = if were_searched && holds(own.folder(), &other.file) {
            format!("its folder holds {}", other.file)
        } else if were_searched && holds(other.folder(), &own.file) {
            format!("it is inside the folder of {}", other.file)
        } else {
            format!("its name would collide with that of {}, as `{}`", other.file, own.slug())
        };
        candidate.settle(Standing::Ambiguous, reason);
    }
}

fn holds(folder: &str, file: &str) -> bool {
    [".", ""].contains(&folder) || Utf8Path::new(file).starts_with(folder)
}

async fn search(root: &Utf8Path, excluded: &[String]) -> Result<Vec<String>, Diagnostic> {
    let excluded: HashSet<_> = excluded.iter().map(Utf8Path::new).collect();
    let mut files = list_files(root).await?;
    files.retain(|file| {
        file.rsplit('/').next() == Some("tsconfig.json")
            && !Utf8Path::new(file).ancestors().any(|folder| excluded.contains(folder))
            && root.join(file).exists()
    });
    Ok(files)
}

/// Whether it only refers to other projects. The error says why it cannot be read.
fn is_solution(path: &Utf8Path, repository: Option<&Repository>) -> Result<bool, String> {
    let text = files::read_regular(path, files::MAX_PROJECT_FILE)
        .map_err(|error| format!("it cannot be read: {error}"))?
        .ok_or("there is no such file")?;
    let config = Document::parse(&text, Layout::map(Syntax::Json, &[])).map_err(|error| {
        if repository.is_some_and(|repository| repository.has_as_content(path)) {
            return format!("it is not valid JSON with comments: {error}");
        }
        // The parser's own message may name a key.
        let before = text.bytes().take(error.offset().unwrap_or(0));
        let line = before.filter(|byte| *byte == b'\n').count() + 1;
        format!("it leads outside the repository, to a file whose line {line} is not valid JSON with comments")
    })?;
    let is_empty = |list: serde_json::Value| list.as_array().is_some_and(Vec::is_empty);
    Ok(config.get("files").is_some_and(is_empty) && config.get("include").is_none_or(is_empty))
}

/// The files beneath `root` that git tracks or would track, as paths from `root`.
async fn list_files(root: &Utf8Path) -> Result<Vec<String>, Diagnostic> {
    let root = root.canonicalize_utf8().map_err(|error| files::failure("read", root, &error))?;
    let repository = Repository::holding_or_at(root.clone());
    let mut prefix = String::new();
    for name in root.strip_prefix(repository.root()).into_iter().flatten() {
        prefix.push_str(name);
        prefix.push('/');
    }
    let mut command = repository.command().ok_or_else(|| {
        let message = "`git` is not on PATH, outside the repository";
        failure(message, "install git, and run the command again")
    })?;
    command.args(["--literal-pathspecs", "ls-files", "-z", "--cached", "--others"]).args([
        "--exclude-standard",
        "--",
        if prefix.is_empty() { "." } else { &prefix },
    ]);
    let hint = "outside a git repository, list the `projects` under `forEach`";
    let listed = tool::output(command, "git ls-files", hint).await?;
    let inner = listed.split_terminator('\0').filter_map(|file| file.strip_prefix(&prefix));
    Ok(inner.map(str::to_owned).collect())
}

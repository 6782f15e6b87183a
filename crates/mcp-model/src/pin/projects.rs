//! A `forEach` server, and the projects that were found for it.

use mcp_env_translate::{Part, Template};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{Diagnostic, Server};

/// In bytes, as on Linux.
const LONGEST_PATH: usize = 4096;

/// A server's `forEach` key.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct ForEach {
    /// Folders that are not searched, from the project root.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub exclude: Vec<String>,
    /// The projects' files, in place of a search.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub projects: Option<Vec<String>>,
    /// A tool call that must succeed, since a handshake need not load the project.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub probe: Option<ProbeCall>,
}

/// A tool call that shows that a server has loaded its project.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct ProbeCall {
    /// The tool.
    pub tool: String,
    /// Its arguments. Their strings may hold `${project:file}`, `${project:dir}` and `${workspaceFolder}`.
    #[serde(skip_serializing_if = "Map::is_empty")]
    pub arguments: Map<String, Value>,
    /// A dotted path in the result's JSON, at which something other than 0, `false` or nothing must stand.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub require: Option<String>,
}

/// What became of one project.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Standing {
    /// Its server answered, so it gets an entry.
    Pass,
    /// Its server did not.
    Fail,
    /// It was not probed, since one project's folder is inside the other's, or two would get one name.
    Ambiguous,
}

impl Standing {
    /// `pass`, `fail` or `ambiguous`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Pass => "pass",
            Self::Fail => "fail",
            Self::Ambiguous => "ambiguous",
        }
    }
}

/// One TypeScript project.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ProjectRecord {
    /// Its tsconfig, from the project root, with `/` on every system.
    pub file: String,
    /// What became of it.
    pub probe: Standing,
}

impl ProjectRecord {
    /// A project and its standing.
    pub fn new(file: impl Into<String>, probe: Standing) -> Self {
        Self { file: file.into(), probe }
    }

    /// Its folder; `.` for the root.
    pub fn folder(&self) -> &str {
        self.file.rsplit_once('/').map_or(".", |(folder, _)| folder)
    }

    /// Its folder with `_` for each character that is no ASCII letter or digit; `root` for the root.
    pub fn slug(&self) -> String {
        if self.folder() == "." {
            "root".into()
        } else {
            self.folder().replace(|c: char| !c.is_ascii_alphanumeric(), "_")
        }
    }

    /// `template`, with this project in place of `${project:file}` and `${project:dir}`.
    pub fn fill(&self, template: &Template) -> Template {
        template.replace(&mut |part| match part {
            Part::ProjectFile => Some(Template::literal(&self.file)),
            Part::ProjectDir => Some(Template::literal(self.folder())),
            _ => None,
        })
    }

    /// The server that a `forEach` server becomes for this project, named `<server>_<slug>`.
    pub fn instance_of(&self, server: &Server) -> Server {
        let mut instance = Server {
            name: format!("{}_{}", server.name, self.slug()),
            for_each: None,
            ..server.clone()
        };
        instance.for_each_template_mut(|_, _, template| *template = self.fill(template));
        instance
    }
}

/// A server's `projects.json`. It holds no reasons, which would differ from machine to machine.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Projects {
    version: u64,
    /// What was asked for. If the manifest now asks for something else, the list is out of date.
    pub request: ForEach,
    /// Sorted by file.
    pub projects: Vec<ProjectRecord>,
}

impl Projects {
    /// Its name in the server's folder.
    pub const FILE: &str = "projects.json";

    /// A record in the newest format.
    pub fn new(request: ForEach, projects: Vec<ProjectRecord>) -> Self {
        Self { version: super::VERSION, request, projects }
    }

    /// Reads the file's text. `path` names it in the error.
    ///
    /// # Errors
    /// If it is damaged, names a path that is not inside the project, or is of a newer version.
    pub fn parse(path: &str, text: &str) -> Result<Self, Diagnostic> {
        let record: Self = super::parse(path, text)?;
        for ProjectRecord { file, .. } in &record.projects {
            let leads_out =
                file.starts_with(['/', '\\']) || file.split(['/', '\\']).any(|part| part == "..");
            if leads_out || file.len() > LONGEST_PATH {
                return Err(super::damaged(path));
            }
        }
        Ok(record)
    }

    /// The file's text.
    pub fn print(&self) -> String {
        super::print(self)
    }
}

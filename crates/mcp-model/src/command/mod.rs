//! What a command line really runs, behind any shell or wrapper.
//!
//! Pins, policy, the search for secrets and `import` all read a line through [`CommandLine`].

mod cmd;
mod container;
mod percent;
mod runner;
mod shell;
mod split;
mod wrapper;

use std::borrow::Cow;

use mcp_env_translate::{Part, Template};

pub use container::Container;
pub use percent::percent_variables;
pub use runner::Package;
pub(crate) use shell::is_script_after;

use crate::Stdio;

/// No line that a person writes has more wrappers than this.
const MOST_WRAPPERS: usize = 16;

/// A server's program and arguments, with every wrapper taken off.
///
/// ```
/// use mcp_model::command::{CommandLine, Runs};
///
/// let mut stdio = mcp_model::Stdio::default();
/// stdio.command = "sh".into();
/// stdio.args = vec!["-c".into(), "exec env MODE=ro npx -y demo@1.2.3".into()];
///
/// let line = CommandLine::of(&stdio);
/// let Runs::Package(Ok(package)) = line.runs() else { panic!("no package") };
/// assert_eq!(package.request.spec, "demo@1.2.3");
/// ```
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct CommandLine<'a> {
    /// The programs that only start the next one, the outermost first.
    pub wrappers: Vec<Wrapper>,
    /// The variables that the wrappers set.
    pub variables: Vec<(String, Template)>,
    /// The innermost program that can be told.
    pub program: Template,
    /// Its arguments.
    pub args: Cow<'a, [Template]>,
    /// Why the line may run more than that, or something else.
    pub doubt: Option<&'static str>,
}

/// A program that starts another.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Wrapper {
    /// As the line writes it.
    pub program: Template,
    /// Whether it is known to do nothing but start the next program.
    pub is_known: bool,
}

/// What a [`CommandLine`] starts in the end.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum Runs<'a> {
    /// A package from a registry. The error says why it cannot be told which.
    Package(Result<Package<'a>, String>),
    /// An image, in Docker or Podman.
    Container(Container<'a>),
    /// A script that does more than start one program.
    Script,
    /// A program that is on this machine.
    Program,
}

/// What one wrapper is told to start.
struct Inner<'a> {
    /// The program and its arguments. It is empty if they cannot be told.
    words: Cow<'a, [Template]>,
    variables: Vec<(String, Template)>,
    doubt: Option<&'static str>,
    is_known_wrapper: bool,
}

impl<'a> Inner<'a> {
    fn of(words: impl Into<Cow<'a, [Template]>>) -> Self {
        Self { words: words.into(), variables: Vec::new(), doubt: None, is_known_wrapper: true }
    }

    fn unknown(doubt: &'static str) -> Self {
        Self { doubt: Some(doubt), ..Self::of(Vec::new()) }
    }

    fn behind(program: &Template, args: &'a [Template]) -> Option<Self> {
        let name = program_name(program);
        cmd::inner(&name, args)
            .or_else(|| shell::inner(&name, args))
            .or_else(|| wrapper::inner(&name, args))
    }

    fn into_owned(self) -> Inner<'static> {
        let Self { words, variables, doubt, is_known_wrapper } = self;
        Inner { words: Cow::Owned(words.into_owned()), variables, doubt, is_known_wrapper }
    }
}

impl<'a> CommandLine<'a> {
    /// Reads the server's `command` and `args`.
    pub fn of(stdio: &'a Stdio) -> Self {
        let mut line = Self {
            wrappers: Vec::new(),
            variables: Vec::new(),
            program: stdio.command.clone(),
            args: Cow::Borrowed(&stdio.args),
            doubt: None,
        };
        while let Some(inner) = line.inner() {
            line.doubt = line.doubt.or(inner.doubt);
            let Some(program) = inner.words.first().cloned() else { break };
            if line.wrappers.len() == MOST_WRAPPERS {
                line.doubt = Some("it has too many wrappers");
                break;
            }
            let program = std::mem::replace(&mut line.program, program);
            line.wrappers.push(Wrapper { program, is_known: inner.is_known_wrapper });
            line.variables.extend(inner.variables);
            line.args = match inner.words {
                Cow::Borrowed(words) => Cow::Borrowed(&words[1..]),
                Cow::Owned(words) => Cow::Owned(words[1..].to_vec()),
            };
        }
        line
    }

    fn inner(&self) -> Option<Inner<'a>> {
        match &self.args {
            Cow::Borrowed(args) => Inner::behind(&self.program, args),
            Cow::Owned(args) => Inner::behind(&self.program, args).map(Inner::into_owned),
        }
    }

    /// The program's file name in lower case, without the ending that it has on Windows.
    pub fn program_name(&self) -> String {
        program_name(&self.program)
    }

    /// What it starts.
    pub fn runs(&self) -> Runs<'_> {
        let name = self.program_name();
        if let Some(package) = runner::read(&name, &self.args) {
            Runs::Package(package)
        } else if let Some(container) = Container::read(&name, &self.args) {
            Runs::Container(container)
        } else if self.inner().is_some() {
            Runs::Script
        } else {
            Runs::Program
        }
    }

    /// The server's own arguments that are left, if nothing stands before them but Windows' `cmd`.
    /// That is only how some clients find `npx.cmd`, and no part of what the server is.
    pub fn args_behind_only_cmd(&self) -> Option<&'a [Template]> {
        let is_cmd = |wrapper: &Wrapper| program_name(&wrapper.program) == "cmd";
        match self.args {
            Cow::Borrowed(args) if self.wrappers.iter().all(is_cmd) => Some(args),
            _ => None,
        }
    }
}

/// See [`CommandLine::program_name`]. It is empty if the path ends in a placeholder.
pub(crate) fn program_name(path: &Template) -> String {
    match path.parts().next_back() {
        Some(Part::Literal(text)) => file_name(text),
        _ => String::new(),
    }
}

fn file_name(path: &str) -> String {
    let file = path.rsplit(['/', '\\']).next().unwrap_or(path).to_ascii_lowercase();
    file.trim_end_matches(".exe").trim_end_matches(".cmd").to_owned()
}

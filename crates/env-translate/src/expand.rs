//! Fills placeholders with values that the caller supplies.

use std::fmt;

use crate::{Part, Template};

/// What placeholders stand for.
///
/// ```
/// use mcp_env_translate::{Template, Values};
/// let values = Values::new(&|_| None).user_home("/home/me");
/// assert_eq!(Template::parse("${userHome}/db").expand(&values).0, "/home/me/db");
/// ```
#[derive(Clone, Copy)]
pub struct Values<'a> {
    pub(crate) lookup: &'a dyn Fn(&str) -> Option<String>,
    workspace_folder: Option<&'a str>,
    user_home: Option<&'a str>,
}

impl<'a> Values<'a> {
    /// Takes variables from `lookup`, which returns `None` for one that is unset.
    pub fn new(lookup: &'a dyn Fn(&str) -> Option<String>) -> Self {
        Self { lookup, workspace_folder: None, user_home: None }
    }

    /// Sets what `${workspaceFolder}` stands for.
    #[must_use]
    pub fn workspace_folder(self, path: &'a str) -> Self {
        Self { workspace_folder: Some(path), ..self }
    }

    /// Sets what `${userHome}` stands for.
    #[must_use]
    pub fn user_home(self, path: &'a str) -> Self {
        Self { user_home: Some(path), ..self }
    }
}

impl fmt::Debug for Values<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Values").finish_non_exhaustive()
    }
}

/// Something that the user may want to know about an expansion. It names variables, never values.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Warning {
    /// This variable is unset and has no default, so it became empty.
    Unset(String),
    /// This variable is unset or empty, so its default was used.
    DefaultUsed(String),
    /// Nothing was supplied for this placeholder, so it stayed as text.
    Unfilled(String),
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unset(name) => write!(f, "{name} is not set, so it became empty"),
            Self::DefaultUsed(name) => write!(f, "{name} is not set, so its default was used"),
            Self::Unfilled(placeholder) => {
                write!(f, "{placeholder} has no value here, so it stayed as text")
            }
        }
    }
}

impl Template {
    /// The text that the template means. A variable's value is never expanded again.
    ///
    /// ```
    /// use mcp_env_translate::{Template, Values, Warning};
    ///
    /// let (text, warnings) = Template::parse("${HOST:-localhost}:${PORT}").expand(&Values::new(&|_| None));
    /// assert_eq!(text, "localhost:");
    /// assert_eq!(warnings, [Warning::DefaultUsed("HOST".into()), Warning::Unset("PORT".into())]);
    /// ```
    pub fn expand(&self, values: &Values<'_>) -> (String, Vec<Warning>) {
        let (filled, mut warnings) = self.fill(values);
        let mut text = String::new();
        for part in filled.parts() {
            if let Part::Literal(literal) = part {
                text.push_str(literal);
            } else {
                let placeholder = Template::from(part.clone()).to_string();
                text.push_str(&placeholder);
                warnings.push(Warning::Unfilled(placeholder));
            }
        }
        (text, warnings)
    }

    /// Like [`expand`](Self::expand), but a placeholder that `values` cannot fill stays one.
    pub fn fill(&self, values: &Values<'_>) -> (Template, Vec<Warning>) {
        let mut warnings = Vec::new();
        let filled = self.replace(&mut |part| match part {
            Part::Variable(name) => {
                Some(Template::literal((values.lookup)(name).unwrap_or_else(|| {
                    warnings.push(Warning::Unset(name.clone()));
                    String::new()
                })))
            }
            Part::VariableOr(name, default) => {
                Some(match (values.lookup)(name).filter(|value| !value.is_empty()) {
                    Some(value) => Template::literal(value),
                    None => {
                        let (default, inner) = default.fill(values);
                        warnings.push(Warning::DefaultUsed(name.clone()));
                        warnings.extend(inner);
                        default
                    }
                })
            }
            Part::WorkspaceFolder => values.workspace_folder.map(Template::literal),
            Part::UserHome => values.user_home.map(Template::literal),
            _ => None,
        });
        (filled, warnings)
    }
}

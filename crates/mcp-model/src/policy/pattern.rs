//! The patterns of `allowServers`.

use super::subject::{Subject, python_name, split_image, tidy_path};
use crate::matches_pattern;

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Pattern {
    /// The host is matched apart from the path, so that its `*` cannot reach across a `/`.
    Url {
        scheme: String,
        host: String,
        path: String,
    },
    Npm(String),
    Pypi(String),
    Image {
        host: String,
        path: String,
    },
    Command(String),
}

impl Pattern {
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let (kind, rest) = text.split_once(':')?;
        Some(match kind {
            "http" | "https" => {
                let rest = rest.strip_prefix("//")?;
                let (host, path) = rest.split_once('/').unwrap_or((rest, "*"));
                let host = host.trim_end_matches(if kind == "https" { ":443" } else { ":80" });
                Self::Url {
                    scheme: kind.to_owned(),
                    host: host.to_lowercase(),
                    path: format!("/{path}"),
                }
            }
            "npm" => Self::Npm(rest.to_owned()),
            "pypi" => Self::Pypi(python_name(rest)),
            "oci" if rest == "*" => Self::Image { host: "*".into(), path: "*".into() },
            "oci" => {
                let (host, path) = split_image(rest);
                Self::Image { host, path }
            }
            "command" if rest == "*" => Self::Command("*".into()),
            "command" => Self::Command(tidy_path(rest)),
            _ => return None,
        })
    }

    pub(super) fn covers(&self, subject: &Subject) -> bool {
        match (self, subject) {
            (Self::Url { scheme, host, path }, Subject::Url { url, is_path_known, .. }) => {
                let port = url.port().map(|port| format!(":{port}")).unwrap_or_default();
                let its_host = format!("{}{port}", url.host_str().unwrap_or_default());
                let with_query = &url[url::Position::BeforePath..url::Position::AfterQuery];
                let fits_path =
                    matches_pattern(path, url.path()) || matches_pattern(path, with_query);
                url.scheme() == scheme
                    && matches_pattern(host, &its_host)
                    && (path == "/*" || (*is_path_known && fits_path))
            }
            (Self::Npm(pattern), Subject::Npm { name, spec })
            | (Self::Pypi(pattern), Subject::Pypi { name, spec }) => {
                let names_version = pattern.get(1..).is_some_and(|rest| rest.contains(['@', '=']));
                matches_pattern(pattern, if names_version { spec } else { name })
            }
            (Self::Image { host, path }, Subject::Image(image)) => {
                let (its_host, its_path) = split_image(image);
                let name = its_path.split([':', '@']).next().unwrap_or_default();
                let names_version = path.contains([':', '@']);
                matches_pattern(host, &its_host)
                    && matches_pattern(path, if names_version { &its_path } else { name })
            }
            (Self::Command(pattern), Subject::Command(path)) => matches_pattern(pattern, path),
            _ => false,
        }
    }
}

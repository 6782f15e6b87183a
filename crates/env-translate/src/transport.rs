//! Tells how a client talks to a server.

use std::fmt;

/// How a client talks to a server.
///
/// ```
/// use mcp_env_translate::Transport;
///
/// assert_eq!(Transport::from_type("streamable-http"), Some(Transport::Http));
/// assert_eq!(Transport::from_url("https://example.com/SSE?key=1"), Transport::Sse);
/// assert_eq!(Transport::from_url("https://sse/mcp?next=/sse"), Transport::Http);
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Transport {
    /// A child process's standard input and output.
    Stdio,
    /// Streamable HTTP.
    Http,
    /// The legacy HTTP+SSE transport.
    Sse,
}

impl Transport {
    /// Reads an entry's `type`, in any client's spelling.
    pub fn from_type(name: &str) -> Option<Self> {
        match name.to_ascii_lowercase().replace(['-', '_'], "").as_str() {
            "stdio" | "local" => Some(Self::Stdio),
            "http" | "streamablehttp" | "streamable" | "remote" => Some(Self::Http),
            "sse" => Some(Self::Sse),
            _ => None,
        }
    }

    /// SSE if the URL's path has the segment `sse`, in any case, and HTTP otherwise.
    pub fn from_url(url: &str) -> Self {
        // The URL may hold placeholders, which a URL parser would refuse.
        let before_query = url.split(['?', '#']).next().unwrap_or(url);
        let host_and_path = before_query.split_once("://").map_or(before_query, |(_, rest)| rest);
        let mut path = host_and_path.split('/').skip(1);
        if path.any(|segment| segment.eq_ignore_ascii_case("sse")) { Self::Sse } else { Self::Http }
    }
}

/// Prints the entry's `type`: `stdio`, `http` or `sse`.
impl fmt::Display for Transport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Stdio => "stdio",
            Self::Http => "http",
            Self::Sse => "sse",
        })
    }
}

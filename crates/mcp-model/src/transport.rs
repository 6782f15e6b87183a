//! How a client talks to a server, and how that is told from an entry.

use std::fmt;

/// How a client talks to a server.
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
    /// Reads a `type`, in any client's spelling.
    pub fn from_type(name: &str) -> Option<Self> {
        mcp_env_translate::Transport::from_type(name).and_then(Self::from_twin)
    }

    /// SSE if the URL's path has the segment `sse`, in any case; else HTTP.
    ///
    /// ```
    /// use mcp_model::Transport;
    ///
    /// assert_eq!(Transport::from_url("https://example.com/SSE?key=1"), Transport::Sse);
    /// assert_eq!(Transport::from_url("https://sse/assessments/mcp?from=/sse"), Transport::Http);
    /// ```
    pub fn from_url(url: &str) -> Self {
        Self::from_twin(mcp_env_translate::Transport::from_url(url)).unwrap_or(Self::Http)
    }

    /// `None` for a transport that a manifest cannot name.
    fn from_twin(transport: mcp_env_translate::Transport) -> Option<Self> {
        match transport {
            mcp_env_translate::Transport::Stdio => Some(Self::Stdio),
            mcp_env_translate::Transport::Http => Some(Self::Http),
            mcp_env_translate::Transport::Sse => Some(Self::Sse),
            _ => None,
        }
    }

    /// The manifest's spelling: `stdio`, `http` or `sse`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Stdio => "stdio",
            Self::Http => "http",
            Self::Sse => "sse",
        }
    }
}

impl fmt::Display for Transport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

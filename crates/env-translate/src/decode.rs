//! Typed values from variables.

use std::fmt;

/// The type of a variable's value.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Decoder {
    /// See [`Env::number`].
    Number,
    /// See [`Env::bool`].
    Bool,
    /// See [`Env::port`].
    Port,
    /// See [`Env::url`].
    #[cfg(feature = "url")]
    Url,
    /// See [`Env::string`].
    String,
}

impl Decoder {
    /// Reads `number`, `bool`, `port`, `url` or `string`.
    pub fn from_name(name: &str) -> Option<Self> {
        Some(match name {
            "number" => Self::Number,
            "bool" => Self::Bool,
            "port" => Self::Port,
            #[cfg(feature = "url")]
            "url" => Self::Url,
            "string" => Self::String,
            _ => return None,
        })
    }
}

/// A variable whose value does not fit its type. It names the variable, never the value.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{variable} is not {expected}")]
pub struct Malformed {
    variable: String,
    expected: &'static str,
}

impl Malformed {
    /// The variable.
    pub fn variable(&self) -> &str {
        &self.variable
    }
}

/// Reads typed values from the variables that the caller supplies.
///
/// A variable that is absent or empty gives `None`. A malformed one gives `None` and a warning.
/// Defaults, aliases and fallbacks are the caller's, as `unwrap_or` and `or`.
///
/// ```
/// let lookup = |name: &str| (name == "PORT").then(|| "http".to_owned());
/// let mut env = mcp_env_translate::Env::new(&lookup);
/// assert_eq!(env.port("PORT").or(env.port("HTTP_PORT")).unwrap_or(3000), 3000);
/// assert_eq!(env.warnings()[0].to_string(), "PORT is not a port from 1 to 65535");
/// ```
pub struct Env<'a> {
    lookup: &'a dyn Fn(&str) -> Option<String>,
    warnings: Vec<Malformed>,
}

impl<'a> Env<'a> {
    /// `lookup` returns `None` for a variable that is unset.
    pub fn new(lookup: &'a dyn Fn(&str) -> Option<String>) -> Self {
        Self { lookup, warnings: Vec::new() }
    }

    /// The malformed variables that were read so far.
    pub fn warnings(&self) -> &[Malformed] {
        &self.warnings
    }

    /// The text as it is, spaces included.
    ///
    /// ```
    /// # use mcp_env_translate::Env;
    /// assert_eq!(Env::new(&|_| Some(" a ".into())).string("NAME").as_deref(), Some(" a "));
    /// assert_eq!(Env::new(&|_| Some(String::new())).string("NAME"), None);
    /// ```
    pub fn string(&mut self, variable: &str) -> Option<String> {
        (self.lookup)(variable).filter(|text| !text.is_empty())
    }

    /// A finite decimal number.
    ///
    /// ```
    /// # use mcp_env_translate::Env;
    /// assert_eq!(Env::new(&|_| Some("-1.5e3".into())).number("N"), Some(-1500.0));
    /// assert_eq!(Env::new(&|_| Some("NaN".into())).number("N"), None);
    /// ```
    pub fn number(&mut self, variable: &str) -> Option<f64> {
        self.decode(variable, "a finite number", |text| {
            text.parse().ok().filter(|number: &f64| number.is_finite())
        })
    }

    /// `true`, `yes`, `on` or `1`; `false`, `no`, `off` or `0`. Case and outer spaces do not count.
    ///
    /// ```
    /// # use mcp_env_translate::Env;
    /// assert_eq!(Env::new(&|_| Some(" Yes ".into())).bool("DEBUG"), Some(true));
    /// ```
    pub fn bool(&mut self, variable: &str) -> Option<bool> {
        self.decode(variable, "true, yes, on, 1, false, no, off or 0", |text| {
            match text.to_ascii_lowercase().as_str() {
                "true" | "yes" | "on" | "1" => Some(true),
                "false" | "no" | "off" | "0" => Some(false),
                _ => None,
            }
        })
    }

    /// An integer from 1 to 65535, in digits alone.
    ///
    /// ```
    /// # use mcp_env_translate::Env;
    /// assert_eq!(Env::new(&|_| Some("8080".into())).port("PORT"), Some(8080));
    /// assert_eq!(Env::new(&|_| Some("0".into())).port("PORT"), None);
    /// ```
    pub fn port(&mut self, variable: &str) -> Option<u16> {
        self.decode(variable, "a port from 1 to 65535", |text| {
            text.parse().ok().filter(|port| *port > 0 && !text.starts_with('+'))
        })
    }

    /// An absolute URL, normalised. `localhost:80`, which has no scheme, is none. Needs the feature `url`.
    ///
    /// ```
    /// # use mcp_env_translate::Env;
    /// let url = Env::new(&|_| Some("HTTPS://Example.com:443/a/../b".into())).url("API");
    /// assert_eq!(url.as_deref(), Some("https://example.com/b"));
    /// ```
    #[cfg(feature = "url")]
    pub fn url(&mut self, variable: &str) -> Option<String> {
        self.decode(variable, "a URL", |text| {
            url::Url::parse(text).ok().filter(|url| !url.cannot_be_a_base()).map(String::from)
        })
    }

    fn decode<T>(
        &mut self,
        variable: &str,
        expected: &'static str,
        parse: impl FnOnce(&str) -> Option<T>,
    ) -> Option<T> {
        let text = self.string(variable)?;
        let text = text.trim();
        if text.is_empty() {
            return None;
        }
        let value = parse(text);
        if value.is_none() {
            self.warnings.push(Malformed { variable: variable.to_owned(), expected });
        }
        value
    }
}

impl fmt::Debug for Env<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Env").field("warnings", &self.warnings).finish_non_exhaustive()
    }
}

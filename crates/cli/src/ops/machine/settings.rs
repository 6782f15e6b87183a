//! mcpsync's own `MCPSYNC_*` variables.

use std::ops::RangeInclusive;
use std::time::Duration;

use mcp_env_translate::{Decoder, Env};
use mcp_model::{Code, Diagnostic};
use serde::Deserialize;

use super::system;

const BINDINGS: [(&str, &str, Decoder); 3] = [
    ("secrets", "MCPSYNC_SECRETS", Decoder::String),
    ("timeout", "MCPSYNC_TIMEOUT", Decoder::Number),
    ("progress", "MCPSYNC_PROGRESS", Decoder::Bool),
];
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);
/// A timeout outside this range is ignored.
const TIMEOUT_SECONDS: RangeInclusive<f64> = 0.001..=2e6;

/// What the environment says of how mcpsync is to work.
#[derive(Debug, Default, Deserialize)]
pub struct Settings {
    pub(crate) secrets: Option<String>,
    timeout: Option<f64>,
    /// Whether the user wants to see progress, if they have said.
    pub progress: Option<bool>,
    /// One for each variable that is malformed.
    #[serde(skip)]
    pub(crate) warnings: Vec<Diagnostic>,
}

impl Settings {
    /// Reads them from this process's environment.
    pub fn read() -> Self {
        let mut env = Env::new(&system::variable);
        let mut values = serde_json::json!({});
        env.bind(&mut values, &BINDINGS);
        let mut settings: Self = serde_json::from_value(values).unwrap_or_default();
        for malformed in env.warnings() {
            let message = format!("{malformed}, and is ignored");
            settings.warnings.push(Diagnostic::warning(Code::INVALID_VARIABLE, message));
        }
        settings
    }

    /// How long a probe may take, where the manifest does not say.
    pub(crate) fn timeout(&self) -> Duration {
        match self.timeout {
            Some(seconds) if TIMEOUT_SECONDS.contains(&seconds) => Duration::from_secs_f64(seconds),
            _ => DEFAULT_TIMEOUT,
        }
    }
}

//! Puts variables' values into a JSON value.

use serde_json::{Map, Value};

use crate::{Decoder, Env};

/// Why a value cannot be set at a dotted path. The target is left as it was.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum PathError {
    /// This path has an empty segment, or `__proto__`, `constructor` or `prototype`, through which
    /// JavaScript that reads the result could be made to change other objects.
    #[error("`{0}` has a segment that is empty or not allowed")]
    RefusedSegment(String),
    /// This path leads through a value that is no object.
    #[error("`{0}` leads through a value that is not an object")]
    NotAnObject(String),
}

/// Sets `value` at a dotted path, and creates the objects that are missing on the way. Needs the feature `json`.
///
/// ```
/// let mut config = serde_json::json!({ "name": "db" });
/// mcp_env_translate::set_path(&mut config, "http.port", 80.into())?;
/// assert_eq!(config["http"]["port"], 80);
/// assert!(mcp_env_translate::set_path(&mut config, "name.first", 1.into()).is_err());
/// # Ok::<(), mcp_env_translate::PathError>(())
/// ```
///
/// # Errors
/// See [`PathError`].
pub fn set_path(target: &mut Value, path: &str, value: Value) -> Result<(), PathError> {
    if path
        .split('.')
        .any(|segment| ["", "__proto__", "constructor", "prototype"].contains(&segment))
    {
        return Err(PathError::RefusedSegment(path.to_owned()));
    }
    let place = path.split('.').try_fold(target, |parent, segment| {
        Some(parent.as_object_mut()?.entry(segment).or_insert_with(|| Map::new().into()))
    });
    *place.ok_or_else(|| PathError::NotAnObject(path.to_owned()))? = value;
    Ok(())
}

impl Env<'_> {
    /// The variable's value as JSON. A whole number has no fraction. Needs the feature `json`.
    pub fn json(&mut self, variable: &str, decoder: Decoder) -> Option<Value> {
        match decoder {
            Decoder::Number => self.number(variable).map(|number| {
                // Beyond about 9e15, an `f64` cannot hold every whole number.
                if number.fract() == 0.0 && number.abs() < 9e15 {
                    (number as i64).into()
                } else {
                    number.into()
                }
            }),
            Decoder::Bool => self.bool(variable).map(Value::from),
            Decoder::Port => self.port(variable).map(Value::from),
            #[cfg(feature = "url")]
            Decoder::Url => self.url(variable).map(Value::from),
            Decoder::String => self.string(variable).map(Value::from),
        }
    }

    /// Applies each binding of a dotted path, a variable and a decoder, and skips those whose
    /// variable is absent or malformed. Returns why any other could not be set. Needs the feature `json`.
    ///
    /// ```
    /// use mcp_env_translate::{Decoder, Env};
    ///
    /// let mut config = serde_json::json!({ "debug": false });
    /// let lookup = |name: &str| (name == "PORT").then(|| "80".to_owned());
    /// let refused = Env::new(&lookup).bind(&mut config, &[("http.port", "PORT", Decoder::Port), ("debug", "DEBUG", Decoder::Bool)]);
    /// assert_eq!((config, refused), (serde_json::json!({ "debug": false, "http": { "port": 80 } }), vec![]));
    /// ```
    pub fn bind(
        &mut self,
        target: &mut Value,
        bindings: &[(&str, &str, Decoder)],
    ) -> Vec<PathError> {
        let mut errors = Vec::new();
        for (path, variable, decoder) in bindings {
            if let Some(value) = self.json(variable, *decoder)
                && let Err(error) = set_path(target, path, value)
            {
                errors.push(error);
            }
        }
        errors
    }
}

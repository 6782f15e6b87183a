//! Reads a server's `envFile`, which the project may point at anything.

use camino::Utf8PathBuf;
use mcp_env_translate::Template;
use mcp_model::{Code, Diagnostic};

use super::values::Filler;
use crate::system::files::is_pipe;
use crate::values::sessions::dotenv::read_dotenv_as;

/// `None` if it gives no variables; the filler is told of any problem. Password managers serve the
/// file as a pipe, which is opened only if the server `will_start`.
pub(super) fn read(
    template: &Template,
    filler: &mut Filler<'_>,
    will_start: bool,
) -> Option<Vec<(String, String)>> {
    let path = filler.path(template)?;
    // A path that has been filled in may hold a secret.
    let shown = match template.as_literal() {
        Some(_) => path.clone(),
        None => Utf8PathBuf::from(template.to_string()),
    };
    if let Ok(metadata) = path.metadata()
        && !metadata.is_file()
    {
        if path.canonicalize_utf8().is_ok_and(|real| real == "/dev/null") {
            return None;
        }
        if !is_pipe(metadata.file_type()) {
            let message = format!("its `envFile`, {shown}, is neither a file nor a pipe");
            return filler.refuse(Code::IO, &message, "correct the path");
        }
        if !will_start {
            let message = format!(
                "its `envFile`, {shown}, is a pipe, which is read only when the server starts"
            );
            return filler.report(Diagnostic::note(Code::IO, message));
        }
    }
    match read_dotenv_as(&path, &shown) {
        Ok(file) => {
            for warning in file.warnings {
                filler.report::<()>(warning);
            }
            Some(file.variables)
        }
        Err(error) => filler.report(error),
    }
}

//! Bringing servers in, from clients' files and from pasted text.

pub(crate) mod add;
pub(crate) mod adoption;
pub(crate) mod disagreements;
pub(crate) mod entry_meaning;
pub(crate) mod import;
pub(crate) mod import_losses;
#[cfg(target_os = "linux")]
mod own_machine;
pub(crate) mod pasted;
pub(crate) mod registry;

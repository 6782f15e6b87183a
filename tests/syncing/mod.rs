//! What `sync` writes, keeps and takes back.

mod eject;
pub(crate) mod files;
pub(crate) mod in_place;
pub(crate) mod installation;
mod merge_conflicts;
pub(crate) mod model;
pub(crate) mod no_op;
pub(crate) mod ownership;
pub(crate) mod recursive;
pub(crate) mod sync;
pub(crate) mod undo;
pub(crate) mod unusual_files;
pub(crate) mod user_scope;

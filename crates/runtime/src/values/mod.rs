//! Where variables get their values, and which of them a project needs.

pub(crate) mod context;
pub(crate) mod dotenv_files;
pub(crate) mod machine;
pub(crate) mod needs;
pub(crate) mod sessions;

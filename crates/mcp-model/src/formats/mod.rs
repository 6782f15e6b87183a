//! The stored forms of `mcpsync run`'s arguments, and of the copy of a base from git.

pub(crate) mod git_base;
pub(crate) mod invocation;

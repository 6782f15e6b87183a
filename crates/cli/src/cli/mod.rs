//! Arguments, questions and printing. Every decision is made in `mcpsync::ops`.

pub(crate) mod args;
pub(crate) mod commands;
pub(crate) mod output;

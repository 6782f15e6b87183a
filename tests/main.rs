//! The `mcpsync` binary, and every client's profile, as users meet them.
#![cfg(test)]

#[macro_use]
mod support;

mod adopting;
mod delivery;
mod formats;
mod manifest;
mod running;
mod secrets;
mod showing;
mod syncing;

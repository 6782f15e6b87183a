//! Tells pasted secrets from ordinary text, by what a value is and by the name that it stands
//! under.
//!
//! A value is a secret if it has the shape of a vendor's token, if it is the password of a URL or
//! connection string, or if it stands under a secret's name and is nothing ordinary, such as a
//! path. Where the evidence is weaker the value is *doubtful*: [`redact`] hides it and [`doubts`]
//! reports it, but [`lift`] leaves it alone, since a needless variable would break the server.
//!
//! These are heuristics: a secret with a harmless name and an ordinary shape is missed.

mod find;
mod judge;
mod labelled;
mod lift;
mod mask;
mod name;
mod naming;
mod places;
mod shape;
mod shell;
mod url;
mod vendor;

pub use find::{Found, find};
pub use lift::{Lifted, Lifter, lift};
pub use mask::redact;
pub(crate) use mask::{Masking, mask_line};
pub use name::is_secret_name;
pub use places::{Suspect, doubts, first_in, suspects};

//! The commands of the `mcpsync` program, for other programs.
//!
//! Each command is one function in [`ops`]. It decides, acts and returns a report, which serializes
//! as the program's `--json` does. Nothing here prints, and nothing asks unless you give it a
//! [`Ui`](ops::Ui). To write clients' files without this machine's git, store and environment, use
//! `mcpsync-engine` instead.
//!
//! ```no_run
//! use mcpsync::ops::{self, Context, Layer, SyncOptions};
//!
//! let context = Context::open(".".into(), Layer::Team)?;
//! let outcome = ops::sync(&context, &SyncOptions::default())?;
//! println!("{}", serde_json::to_string(&outcome)?);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub mod ops;

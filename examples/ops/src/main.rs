//! Syncs the project in a folder and then checks it, as `mcpsync sync` and `mcpsync check --offline`
//! do. Run it with `DOCS_TOKEN=example cargo run -p example-ops -- examples/quickstart`.

use std::error::Error;
use std::process::ExitCode;

use mcpsync::ops::{self, CheckOptions, Context, Layer, Status, SyncOptions};

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let folder = std::env::args().nth(1).unwrap_or_else(|| ".".to_owned());
    let context = Context::open(folder.as_str().into(), Layer::Team)?;

    let synced = ops::sync(&context, &SyncOptions::default())?;
    for file in synced.report.iter().flat_map(|changes| &changes.files) {
        println!("{}: {}", file.path, file.status.as_str());
    }
    for diagnostic in &synced.diagnostics {
        eprintln!("{diagnostic}");
    }

    // An outcome serializes as the object that `--json` prints.
    let checked = ops::check(&context, &CheckOptions { offline: true, ..CheckOptions::default() })?;
    println!("{}", serde_json::to_string_pretty(&checked)?);

    // A conflict or a failed check is an outcome too, and no `Err`.
    let is_done = synced.status == Status::Done && checked.status == Status::Done;
    Ok(if is_done { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

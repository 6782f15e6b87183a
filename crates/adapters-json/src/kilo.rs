use mcp_env_translate::Dialect;
use mcpsync_adapters_core::{AlsoReads, Profile, Trap};
use mcpsync_config_edit::{Layout, Syntax};

use crate::opencode::{FORMAT, nested};

const FLAT: Profile = FORMAT
    .recast("kilo", "Kilo Code", Layout::map(Syntax::Json, &["mcp"]))
    .run_as("7.7.9")
    .project_files(&["kilo.json", "kilo.jsonc", ".kilo/kilo.json", ".kilo/kilo.jsonc"])
    .user_files(&["{config}/kilo/kilo.json", "{config}/kilo/kilo.jsonc"])
    .also_reads(AlsoReads::beside("opencode.json", Dialect::KILO_PROJECT))
    .project_dialect(Dialect::KILO_PROJECT)
    // Unlike OpenCode, it also finds an `{env:` whose brace is written as a JSON escape.
    .traps(&[
        Trap::CommandIsList,
        Trap::PastesValuesIntoJson,
        Trap::ScopesAreText,
        Trap::MergesScopes,
    ]);

/// Kilo Code, which has OpenCode's format but ignores `cwd`.
pub static KILO: Profile = FLAT.newer_layout(&nested(FLAT, "kilo", "Kilo Code"));

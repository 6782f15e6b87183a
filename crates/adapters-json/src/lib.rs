#![doc = include_str!("../README.md")]

// These stand outside the macro, because `cargo fmt` does not look for files inside one.
mod amazonq;
mod amp;
mod antigravity;
mod augment;
mod claude;
mod claude_desktop;
mod cline;
mod commandcode;
mod continue_dev;
mod copilot;
mod crush;
mod cursor;
mod deepagents;
mod devin;
mod droid;
mod gemini;
mod junie;
mod kilo;
mod kimi;
mod kiro;
mod lmstudio;
mod mastracode;
mod mcporter;
mod omp;
mod openclaw;
mod opencode;
mod pi;
mod qoder;
mod qwen;
mod roo;
mod rovodev;
mod trae;
mod visual_studio;
mod vscode;
mod warp;
mod windsurf;
mod zed;
mod zoo;

/// Exports each client's profile, and lists it in `ALL`.
macro_rules! clients {
    ($($module:ident::$profile:ident,)*) => {
        $(pub use $module::$profile;)*

        /// Every profile. Of two clients that share a file, the earlier is served first.
        pub static ALL: &[&mcpsync_adapters_core::Profile] = &[$(&$profile),*];
    };
}

clients! {
    claude::CLAUDE,
    gemini::GEMINI,
    opencode::OPENCODE,
    copilot::COPILOT,
    qwen::QWEN,
    kilo::KILO,
    cline::CLINE,
    amazonq::AMAZONQ,
    amp::AMP,
    antigravity::ANTIGRAVITY,
    augment::AUGMENT,
    claude_desktop::CLAUDE_DESKTOP,
    continue_dev::CONTINUE,
    crush::CRUSH,
    cursor::CURSOR,
    devin::DEVIN,
    droid::DROID,
    junie::JUNIE,
    kimi::KIMI,
    kiro::KIRO,
    lmstudio::LMSTUDIO,
    roo::ROO,
    trae::TRAE,
    vscode::VSCODE,
    warp::WARP,
    windsurf::WINDSURF,
    zed::ZED,
    commandcode::COMMANDCODE,
    deepagents::DEEPAGENTS,
    mastracode::MASTRACODE,
    mcporter::MCPORTER,
    omp::OMP,
    openclaw::OPENCLAW,
    pi::PI,
    qoder::QODER,
    rovodev::ROVODEV,
    visual_studio::VISUAL_STUDIO,
    zoo::ZOO,
}

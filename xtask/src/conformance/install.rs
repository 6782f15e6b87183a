//! Installs a client's own package into the user's cache.

use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;

use crate::tools;

/// Where a client comes from. `{}` stands for the release that its profile names.
#[derive(Clone, Copy)]
pub(super) enum Package {
    /// These packages, with their install scripts.
    Npm(&'static str),
    /// These packages, whose install scripts would download more than is needed.
    NpmWithoutScripts(&'static str),
    Python(&'static str),
    Conda(&'static str),
}

/// Installs it unless it is there, and returns the folders that hold its programs.
pub(super) fn install(id: &str, package: Package, release: &str) -> Result<Vec<PathBuf>> {
    let (Package::Npm(names)
    | Package::NpmWithoutScripts(names)
    | Package::Python(names)
    | Package::Conda(names)) = package;
    let names = names.replace("{}", release);
    let words: Vec<_> = names.split(' ').collect();
    if let Package::Npm(_) | Package::NpmWithoutScripts(_) = package {
        let flag = matches!(package, Package::NpmWithoutScripts(_)).then_some("--ignore-scripts");
        let modules = tools::npm_cache(id, &[flag.as_slice(), &words].concat())?;
        let mut folders = vec![modules.join(".bin")];
        // A package for one platform declares no program, and keeps it in `bin`.
        for word in words {
            folders.push(
                modules.join(word.rsplit_once('@').map_or(word, |(name, _)| name)).join("bin"),
            );
        }
        unpack_programs(&folders)?;
        return Ok(folders);
    }
    let folder = tools::install_once(id, &names, |folder| {
        let conda = if let Package::Python(_) = package {
            vec!["python=3.12", "pip"]
        } else {
            words.clone()
        };
        tools::output(
            Command::new("micromamba")
                .args(["create", "-y", "-q", "-c", "conda-forge", "-p"])
                .arg(folder.join("env"))
                .args(conda),
        )?;
        if let Package::Python(_) = package {
            tools::output(
                Command::new(folder.join("env/bin/python"))
                    .args(["-m", "pip", "install", "-q"])
                    .args(&words),
            )?;
        }
        Ok(())
    })?;
    Ok(vec![folder.join("env/bin"), folder.join("env/lib/zed")])
}

/// Grok's package holds its program compressed with Brotli, which Node can undo.
fn unpack_programs(folders: &[PathBuf]) -> Result<()> {
    const UNPACK: &str = "const [, from, to] = process.argv; \
        fs.writeFileSync(to, zlib.brotliDecompressSync(fs.readFileSync(from)), { mode: 0o755 })";
    for file in folders.iter().filter_map(|folder| folder.read_dir().ok()).flatten().flatten() {
        let (packed, program) = (file.path(), file.path().with_extension(""));
        if packed.extension().is_some_and(|ending| ending == "br") && !program.exists() {
            tools::output(Command::new("node").args(["-e", UNPACK]).args([packed, program]))?;
        }
    }
    Ok(())
}

//! A wheel that holds only the program, which an installer puts on `PATH` with no Python in front of it.

use std::env::consts::{ARCH, EXE_SUFFIX, OS};
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use base64::Engine;
use sha2::{Digest, Sha256};
use zip::write::{SimpleFileOptions, ZipWriter};

use super::{DOCUMENTS, LICENSE, SUMMARY, VERSION};
use crate::tools;

pub(super) fn build(binary: &Path, out: &Path) -> Result<PathBuf> {
    let platforms = platform()?;
    let (name, tag) = (format!("mcpsync-{VERSION}"), format!("py3-none-{platforms}"));
    let tag_lines: String =
        platforms.split('.').flat_map(|platform| ["Tag: py3-none-", platform, "\n"]).collect();
    let [readme, licenses @ ..] = DOCUMENTS;
    let mut metadata = format!(
        "Metadata-Version: 2.4\nName: mcpsync\nVersion: {VERSION}\nSummary: {SUMMARY}\nLicense-Expression: {LICENSE}\n"
    );
    let mut files =
        vec![(format!("{name}.data/scripts/mcpsync{EXE_SUFFIX}"), std::fs::read(binary)?)];
    for license in licenses {
        metadata.extend(["License-File: ", license, "\n"]);
        files.push((
            format!("{name}.dist-info/licenses/{license}"),
            std::fs::read(tools::root().join(license))?,
        ));
    }
    metadata.extend([
        "Description-Content-Type: text/markdown\n\n",
        &std::fs::read_to_string(tools::root().join(readme))?,
    ]);
    files.push((format!("{name}.dist-info/METADATA"), metadata.into()));
    files.push((
        format!("{name}.dist-info/WHEEL"),
        format!("Wheel-Version: 1.0\nGenerator: xtask\nRoot-Is-Purelib: false\n{tag_lines}").into(),
    ));
    let mut record = String::new();
    for (path, bytes) in &files {
        let hash = base64::engine::general_purpose::URL_SAFE_NO_PAD.encode(Sha256::digest(bytes));
        record.push_str(&format!("{path},sha256={hash},{}\n", bytes.len()));
    }
    files.push((
        format!("{name}.dist-info/RECORD"),
        format!("{record}{name}.dist-info/RECORD,,\n").into(),
    ));

    let wheel = out.join(format!("{name}-{tag}.whl"));
    let mut archive = ZipWriter::new(std::fs::File::create(&wheel)?);
    for (path, bytes) in files {
        let mode = if path.contains("/scripts/") { 0o755 } else { 0o644 };
        archive.start_file(path, SimpleFileOptions::default().unix_permissions(mode))?;
        archive.write_all(&bytes)?;
    }
    archive.finish()?;
    Ok(wheel)
}

fn platform() -> Result<String> {
    Ok(match (OS, ARCH) {
        // The program is static, so it fits both kinds of Linux.
        ("linux", _) => format!("manylinux_2_17_{ARCH}.manylinux2014_{ARCH}.musllinux_1_1_{ARCH}"),
        ("macos", "aarch64") => "macosx_11_0_arm64".into(),
        ("macos", "x86_64") => "macosx_10_12_x86_64".into(),
        ("windows", "x86_64") => "win_amd64".into(),
        _ => bail!("there is no wheel for {OS} on {ARCH}"),
    })
}

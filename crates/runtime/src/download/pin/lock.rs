//! The files in which npm or uv records the exact packages of a runtime.

use camino::Utf8Path;
use mcp_model::Diagnostic;
use mcp_model::pin::{Ecosystem, Record, Request, Runtime};
use sha2::{Digest, Sha256};

use super::folder::PinFolder;
use super::{RENEW, failure, npm, python};
use crate::system::files;

/// All that a runtime is installed from.
#[derive(PartialEq)]
pub(super) struct Lock {
    /// Each file's name and text. The first is the lock itself.
    pub(super) files: Vec<(&'static str, String)>,
}

/// What a lock says of the server's own package.
pub(super) struct OwnPackage {
    pub(super) version: String,
    /// The name of the program to start.
    pub(super) program: String,
}

impl Lock {
    /// The lock that a project records.
    pub(super) fn recorded(folder: &PinFolder, ecosystem: Ecosystem) -> Result<Self, Diagnostic> {
        Self::read(ecosystem, |name| folder.read(name)?.ok_or_else(|| missing(&folder.file(name))))
    }

    /// The lock that npm or uv has left in `folder`.
    pub(super) fn resolved(folder: &Utf8Path, ecosystem: Ecosystem) -> Result<Self, Diagnostic> {
        Self::read(ecosystem, |name| {
            let path = folder.join(name);
            files::read(&path)?.ok_or_else(|| missing(&path))
        })
    }

    fn read(
        ecosystem: Ecosystem,
        text_of: impl Fn(&str) -> Result<String, Diagnostic>,
    ) -> Result<Self, Diagnostic> {
        let names: &[&str] =
            if ecosystem == Ecosystem::Npm { &[npm::LOCK, npm::MANIFEST] } else { &[python::LOCK] };
        let mut files = Vec::new();
        for name in names {
            // Git may check the files out with CRLF, which must not make them another lock.
            let text = text_of(name)?.replace("\r\n", "\n");
            files.push((*name, text));
        }
        Ok(Self { files })
    }

    pub(super) fn write(&self, folder: &Utf8Path) -> Result<(), Diagnostic> {
        for (name, text) in &self.files {
            files::write(&folder.join(name), text, false)?;
        }
        Ok(())
    }

    pub(super) fn text(&self) -> &str {
        self.files.first().map_or("", |(_, text)| text)
    }

    pub(super) fn sha256(&self) -> String {
        Sha256::digest(self.text()).iter().map(|byte| format!("{byte:02x}")).collect()
    }

    /// Makes the pin's record, unless the lock would let a package in without a hash.
    /// `python` is the oldest Python that a Python lock is for.
    pub(super) fn verify(
        &self,
        request: &Request,
        python: Option<String>,
    ) -> Result<Record, Diagnostic> {
        let own = if request.ecosystem == Ecosystem::Npm {
            npm::verify(self.text(), request)?
        } else {
            python::verify(self.text(), request)?
        };
        let runtime =
            Runtime::new(request.ecosystem, request.package(), &own.version, &self.sha256());
        match runtime {
            Some(runtime) if !own.program.contains(['/', '\\']) => {
                let mut record = Record::new(request.clone(), runtime, own.program);
                record.python = python;
                Ok(record)
            }
            _ => Err(failure("its version or its program cannot be a file's name", RENEW)),
        }
    }
}

fn missing(path: &Utf8Path) -> Diagnostic {
    failure(format!("{path} is missing"), RENEW)
}

//! Turns each command's flags into the options that `ops` takes.

use mcpsync::ops::{self, Failure, Layer};
use mcpsync_engine::ImportOptions;
use mcpsync_runtime::ServeOptions;

use super::{
    AddArgs, CheckArgs, Cli, ImportArgs, InitArgs, OutdatedArgs, PinArgs, SearchArgs, SecretsMode,
    ServeArgs, SwitchArgs, SyncArgs, ToolsArgs, ViewArgs, WriteArgs,
};

impl Cli {
    pub(crate) fn layer(&self) -> Layer {
        match (self.user, self.is_local()) {
            (false, false) => Layer::Team,
            (false, true) => Layer::Personal,
            (true, false) => Layer::User,
            (true, true) => Layer::UserOnThisMachine,
        }
    }
}

fn client_ids(given: Option<&[String]>) -> Result<Option<Vec<String>>, Failure> {
    let Some(given) = given else { return Ok(None) };
    let ids = given.iter().map(|id| id.trim().to_owned());
    let ids: Vec<_> = ids.filter(|id| !id.is_empty()).collect();
    if ids.is_empty() {
        let hint = "write it as `--target codex,claude`";
        return Err(Failure::usage("`--target` names no client", hint));
    }
    Ok(Some(ids))
}

impl ViewArgs {
    pub(crate) fn options(&self) -> Result<ops::View, Failure> {
        let secrets = self.secrets.map(|mode| match mode {
            SecretsMode::Reference => ops::SecretsMode::Reference,
            SecretsMode::Resolve => ops::SecretsMode::Resolve,
        });
        Ok(ops::View {
            targets: client_ids(self.target.as_deref())?,
            launcher: self.launcher,
            secrets,
        })
    }
}

impl WriteArgs {
    pub(crate) fn options(&self) -> Result<ops::WriteOptions, Failure> {
        let Self { ref view, dry_run, strict, force } = *self;
        Ok(ops::WriteOptions { view: view.options()?, dry_run, strict, force })
    }
}

impl SyncArgs {
    pub(crate) fn options(&self) -> Result<ops::SyncOptions, Failure> {
        let (from, client) = (self.from.clone(), self.client.clone());
        Ok(ops::SyncOptions { write: self.write.options()?, check: self.check, from, client })
    }
}

impl InitArgs {
    pub(crate) fn options(&self) -> Result<ImportOptions, Failure> {
        let mut options = ImportOptions::default();
        options.targets = client_ids(self.target.as_deref())?;
        options.dry_run = self.dry_run;
        options.force = self.force;
        options.session.clone_from(&self.store);
        options.choices.clone_from(&self.choose);
        Ok(options)
    }
}

impl ImportArgs {
    pub(crate) fn options(&self) -> Result<ImportOptions, Failure> {
        let mut options = self.init.options()?;
        options.files.clone_from(&self.files);
        options.client.clone_from(&self.client);
        Ok(options)
    }
}

impl AddArgs {
    pub(crate) fn options(&self) -> Result<ops::AddOptions, Failure> {
        Ok(ops::AddOptions {
            name: self.name.clone(),
            preset: self.preset.clone(),
            command: self.command.clone(),
            text: self.json_input.clone(),
            source: self.source.clone(),
            store: self.store.clone(),
            env: self.env.clone(),
            header: self.header.clone(),
            transport: self.transport.clone(),
            via: self.via.clone(),
            registry: self.registry.registry.clone(),
            cwd: self.cwd.clone(),
            group: self.group.clone(),
            only: self.only.clone(),
            write: self.write.options()?,
        })
    }
}

impl SearchArgs {
    pub(crate) fn options(&self) -> ops::SearchOptions {
        ops::SearchOptions { text: self.text.clone(), registry: self.registry.registry.clone() }
    }
}

impl SwitchArgs {
    pub(crate) fn options(&self) -> Result<ops::SwitchOptions, Failure> {
        let (names, tools) = (self.servers.names.clone(), self.tool.clone());
        Ok(ops::SwitchOptions { names, tools, write: self.servers.write.options()? })
    }
}

impl CheckArgs {
    pub(crate) fn options(&self) -> Result<ops::CheckOptions, Failure> {
        let view = self.view.options()?;
        Ok(ops::CheckOptions { names: self.names.clone(), offline: self.offline, view })
    }
}

impl ToolsArgs {
    pub(crate) fn options(&self) -> Result<ops::ToolsOptions, Failure> {
        Ok(ops::ToolsOptions { names: self.names.clone(), view: self.view.options()? })
    }
}

impl PinArgs {
    pub(crate) fn options(&self) -> ops::PinOptions {
        ops::PinOptions { names: self.names.clone(), update: self.update, remove: self.remove }
    }
}

impl OutdatedArgs {
    pub(crate) fn options(&self) -> ops::OutdatedOptions {
        ops::OutdatedOptions { names: self.names.clone(), update: self.update }
    }
}

impl ServeArgs {
    pub(crate) fn options(&self) -> ServeOptions {
        let mut options = ServeOptions::default();
        options.allow_write = self.allow_write;
        options.reveal = self.reveal;
        options
    }
}

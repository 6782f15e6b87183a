use mcp_env_translate::Dialect;
use mcp_model::Field;
use mcpsync_adapters_core::{Address, Environment, Profile, Switch, Timeout, Trap};
use mcpsync_config_edit::{Layout, Syntax};

/// Goose.
pub static GOOSE: Profile =
    Profile::new("goose", "Goose", Layout::map(Syntax::Yaml, &["extensions"]))
        .run_as("1.52.0")
        .user_files(&[
            "{GOOSE_PATH_ROOT}/config/config.yaml",
            "unix:{config}/goose/config.yaml",
            "windows:{app}/Block/goose/config/config.yaml",
        ])
        .builtin_types(&["builtin", "platform", "frontend", "inline_python"])
        .name_key("name")
        .stdio_tag(("type", "stdio"))
        .command_key("cmd")
        .env_key("envs")
        .cwd_key("cwd")
        .http(Address::at("uri").tagged("type", "streamable_http"))
        .remote_variables_key("env_keys")
        .dialect(Dialect::LITERAL)
        // In `cwd` it would expand a name that `envs` has.
        .field_dialects(&[
            (Field::Url, Dialect::QWEN),
            (Field::Header, Dialect::QWEN),
            (Field::Cwd, Dialect::UNKNOWN),
        ])
        .environment(Environment::Inherited)
        .refuses_env_keys(&[
            "APPINIT_DLLS",
            "CLASSPATH",
            "ComSpec",
            "DYLD_FRAMEWORK_PATH",
            "DYLD_INSERT_LIBRARIES",
            "DYLD_LIBRARY_PATH",
            "GEM_HOME",
            "GEM_PATH",
            "GO111MODULE",
            "GOROOT",
            "HOMEDRIVE",
            "HOMEPATH",
            "LD_ASSUME_KERNEL",
            "LD_AUDIT",
            "LD_BIND_NOW",
            "LD_DEBUG",
            "LD_LIBRARY_PATH",
            "LD_PRELOAD",
            "LOCALAPPDATA",
            "NODE_OPTIONS",
            "PATH",
            "PATHEXT",
            "PYTHONHOME",
            "PYTHONPATH",
            "RUBYOPT",
            "SESSIONNAME",
            "SystemRoot",
            "TEMP",
            "TMP",
            "USERPROFILE",
            "windir",
        ])
        .tool_prefix_chars(("_-", '_'))
        .switch(Switch::RequiredEnabled)
        .enabled_tools_key("available_tools")
        .tool_timeout(Timeout::whole_seconds("timeout"))
        .traps(&[Trap::NeedsArgs, Trap::LowercasesNames]);

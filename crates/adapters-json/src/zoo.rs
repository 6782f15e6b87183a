use mcpsync_adapters_core::Profile;
use mcpsync_config_edit::{Layout, Syntax};

/// Zoo Code, which continues Roo Code and keeps its project file.
pub static ZOO: Profile = crate::roo::FORMAT
    .recast("zoo", "Zoo Code", Layout::map(Syntax::Json, &["mcpServers"]))
    .user_files(&[
        "{app}/Code/User/globalStorage/zoocodeorganization.zoo-code/settings/mcp_settings.json",
    ]);

//! Every key of the manifest, defined once for the reader and for the JSON Schema.

pub(crate) struct Key {
    pub(crate) name: &'static str,
    pub(crate) shape: Shape,
    pub(crate) description: &'static str,
}

pub(crate) enum Shape {
    Text,
    Switch,
    Seconds,
    Port,
    Version,
    OneOf(&'static [&'static str]),
    Texts,
    /// A string, or a list of strings and of such objects.
    TextsOr(&'static [Key]),
    Clients,
    Codes,
    /// A list of some of these words.
    SomeOf(&'static [&'static str]),
    /// Strings, or numbers and booleans that stand for their text.
    Words,
    WordMap,
    SwitchOrTexts,
    TextOrFalse,
    Object(&'static [Key]),
    MapOf(&'static [Key]),
    /// Objects that may have more keys than these.
    ListOf(&'static [Key]),
    ByClient,
    AnyObject,
    /// An object, or this JSON as its short form.
    ObjectOr(&'static [Key], &'static str),
}

const fn key(name: &'static str, shape: Shape, description: &'static str) -> Key {
    Key { name, shape, description }
}

pub(crate) const SYSTEMS: &[&str] = &["linux", "macos", "windows"];

pub(crate) const TOP: &[Key] = &[
    key("$schema", Shape::Text, "Where editors find this schema."),
    key("version", Shape::Version, "The manifest's format version."),
    key(
        "targets",
        Shape::Clients,
        "The clients to write. Default: those that have a file in the project.",
    ),
    key(
        "allow",
        Shape::Codes,
        "Codes of the warnings that are accepted. Where no entry is whole, one may then lack what the warning is about.",
    ),
    key(
        "launcher",
        Shape::OneOf(&["sh", "mcpsync", "none"]),
        "Limits what may start a server that a client cannot start whole. Without it: sh where that is enough, and else mcpsync.",
    ),
    key(
        "extends",
        Shape::TextsOr(GIT_BASE),
        "Manifests to build on: paths from this file, or objects that name one in git. A server here replaces or patches one of the same name.",
    ),
    key(
        "systems",
        Shape::SomeOf(SYSTEMS),
        "linux, macos or windows: the systems that the team uses. With windows, no entry needs sh.",
    ),
    key(
        "policy",
        Shape::Object(POLICY),
        "Rules that every server must keep. Those of all layers apply.",
    ),
    key("use", Shape::Texts, "The groups whose servers are on. Default: all."),
    key("inputs", Shape::ListOf(INPUT), "Values that VS Code prompts for, used as ${input:id}."),
    key("variables", Shape::MapOf(VARIABLE), "The variables that servers use, by name."),
    key(
        "session",
        Shape::Text,
        "Sends each server that has variables through mcpsync run, which fills them from this session.",
    ),
    key(
        "dotenv",
        Shape::Texts,
        "Sends each server that has variables through mcpsync run, which fills them from these .env files. Later files win.",
    ),
    key("lazy", Shape::Switch, "true starts each program only at the first request that needs it."),
    key("mcpServers", Shape::MapOf(SERVER), "The servers, by name."),
    key("servers", Shape::MapOf(SERVER), "VS Code's name for mcpServers."),
];

pub(crate) const GIT_BASE: &[Key] = &[
    key(
        "git",
        Shape::Text,
        "The repository's https, ssh or local address. mcpsync fetch copies the base from there.",
    ),
    key("ref", Shape::Text, "A branch, a tag or a commit. Default: the repository's HEAD."),
    key("path", Shape::Text, "The manifest in that repository. Default: mcpsync.jsonc."),
];

pub(crate) const POLICY: &[Key] = &[
    key(
        "allowServers",
        Shape::Texts,
        "Patterns for the only servers that may run: a URL, or npm:, pypi:, oci: or command: and a name.",
    ),
    key(
        "requirePinned",
        Shape::Switch,
        "No package may have a floating version, and no image a tag without a digest.",
    ),
    key(
        "forbidUnmanaged",
        Shape::Switch,
        "A client's file in git may have no foreign entry, and no approval that was added by hand.",
    ),
];

pub(crate) const INPUT: &[Key] = &[
    key("id", Shape::Text, "What ${input:id} calls it."),
    key(
        "env",
        Shape::Text,
        "The variable that stands for it in clients that cannot prompt. Default: the id in upper case, as API_KEY for apiKey.",
    ),
    key("type", Shape::Text, "VS Code's kind of prompt. Default: promptString."),
    key("description", Shape::Text, "The prompt's text."),
    key("password", Shape::Switch, "Hide what is typed."),
];

pub(crate) const SERVER: &[Key] = &[
    key(
        "type",
        Shape::Text,
        "stdio, http or sse. Default: stdio with a command, sse if the URL's path has that segment, else http.",
    ),
    key("command", Shape::Text, "The program to start."),
    key("args", Shape::Words, "The program's arguments."),
    key("env", Shape::WordMap, "Variables to set for the program."),
    key("cwd", Shape::Text, "The program's working directory, relative to the project root."),
    key(
        "envFile",
        Shape::Text,
        "A .env file of more variables for the program, relative to the project root. env wins over it.",
    ),
    key("url", Shape::Text, "A remote server's address."),
    key("headers", Shape::WordMap, "Headers to send to a remote server."),
    key("oauth", Shape::Object(OAUTH), "Settings for a remote server's login."),
    key(
        "enabled",
        Shape::Switch,
        "false switches the server off, or leaves it out where a client has no switch.",
    ),
    key("disabled", Shape::Switch, "The opposite of enabled."),
    key("groups", Shape::Texts, "Makes the server be on only while one of these groups is in use."),
    key("targets", Shape::Clients, "The only clients that get this server."),
    key("allow", Shape::Codes, "Codes of the warnings that are accepted for this server."),
    key("enabledTools", Shape::Texts, "The only tools to offer. A * stands for any text."),
    key("disabledTools", Shape::Texts, "Tools not to offer. A * stands for any text."),
    key(
        "hideTools",
        Shape::Texts,
        "In a patch, tools to hide besides those that the inherited server hides.",
    ),
    key(
        "showTools",
        Shape::Texts,
        "In a patch, tools to offer although the inherited server hides them.",
    ),
    key("startupTimeoutSec", Shape::Seconds, "How long the server may take to start."),
    key("toolTimeoutSec", Shape::Seconds, "How long a tool call may take."),
    key(
        "autoApprove",
        Shape::SwitchOrTexts,
        "true, or the tools that may run without asking. Never widened for a client.",
    ),
    key("session", Shape::Text, "The session that fills this server's variables."),
    key("dotenv", Shape::Texts, "The .env files that fill this server's variables. [] means none."),
    key("lazy", Shape::Switch, "true starts the program only at the first request that needs it."),
    key(
        "idleTimeoutSec",
        Shape::Seconds,
        "Stops the program when it has been idle for this long. It loses its state.",
    ),
    key(
        "pin",
        Shape::ObjectOr(PIN, "true"),
        "What mcpsync pin needs besides the npx or uvx command.",
    ),
    key(
        "forEach",
        Shape::ObjectOr(FOR_EACH, r#""tsconfig""#),
        "tsconfig makes one server for each TypeScript project that mcpsync pin finds.",
    ),
    key("extra", Shape::ByClient, "Keys that go to one client as they are, by client id."),
    key("title", Shape::Text, "For people who read the manifest."),
    key("description", Shape::Text, "For people who read the manifest."),
];

pub(crate) const TYPES: &[&str] = &["string", "number", "bool", "port", "url"];

pub(crate) const VARIABLE: &[Key] = &[
    key(
        "type",
        Shape::OneOf(TYPES),
        "string, number, bool, port or url. check and run refuse a value that does not fit.",
    ),
    key("description", Shape::Text, "What it is for, as mcpsync env shows it."),
    key("secret", Shape::Switch, "Never show its value."),
];

pub(crate) const PIN: &[Key] = &[
    key("with", Shape::Texts, "More packages to install beside the server's."),
    key("overrides", Shape::AnyObject, "Versions that dependencies are forced to, by package."),
    key("bin", Shape::Text, "The program to start. Default: the one that npx or uvx would."),
    key("node", Shape::Text, "The versions of Node that it needs. Default: what the package says."),
];

pub(crate) const FOR_EACH: &[Key] = &[
    key("find", Shape::OneOf(&["tsconfig"]), "The kind of project: tsconfig."),
    key("exclude", Shape::Texts, "Folders that are not searched."),
    key("projects", Shape::Texts, "The projects' tsconfig files, in place of a search."),
    key(
        "probe",
        Shape::Object(PROBE),
        "A tool call that must succeed for a project to get an entry.",
    ),
];

pub(crate) const PROBE: &[Key] = &[
    key("tool", Shape::Text, "The tool to call."),
    key(
        "arguments",
        Shape::AnyObject,
        "Its arguments. Strings may hold the placeholders for the project and the root.",
    ),
    key(
        "require",
        Shape::Text,
        "A dotted path in the result's JSON that must not be missing, empty, 0 or false.",
    ),
];

pub(crate) const OAUTH: &[Key] = &[
    key("clientId", Shape::Text, "A client id that was registered beforehand."),
    key("scopes", Shape::Texts, "The scopes to ask for."),
    key("callbackPort", Shape::Port, "The local port that the login returns to."),
    key(
        "clientSecret",
        Shape::Text,
        "That client's secret, as a placeholder such as ${CLIENT_SECRET}.",
    ),
    key("redirectUri", Shape::Text, "The whole address that the login returns to, if it is fixed."),
    key(
        "clientMetadataUrl",
        Shape::Text,
        "The HTTPS address of a client metadata document, as the client id.",
    ),
    key(
        "grant",
        Shape::OneOf(&["authorization_code", "client_credentials"]),
        "client_credentials logs in with clientId and clientSecret alone, as in CI.",
    ),
    key(
        "shared",
        Shape::Switch,
        "true sends the server through the bridge in every client, so that one login serves all.",
    ),
    key(
        "issuer",
        Shape::Text,
        "The issuer to expect, where its metadata names another than its address.",
    ),
    key(
        "resource",
        Shape::TextOrFalse,
        "The resource that the token is asked for, or false for an issuer that rejects it.",
    ),
    key(
        "authorizeParams",
        Shape::WordMap,
        "More parameters for the authorization request, such as access_type.",
    ),
    key(
        "tokenAuthMethod",
        Shape::OneOf(&["client_secret_basic", "client_secret_post"]),
        "How the client that was registered beforehand sends its secret.",
    ),
];

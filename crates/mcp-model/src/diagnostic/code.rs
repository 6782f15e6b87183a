//! The stable name of every diagnostic.

use std::fmt;

/// The stable name of a kind of [`Diagnostic`](crate::Diagnostic), as `allow` in the manifest takes
/// it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Code {
    name: &'static str,
    meaning: &'static str,
}

impl Code {
    /// The name, such as `unknown-key`.
    pub fn as_str(self) -> &'static str {
        self.name
    }

    /// What it means, in one sentence.
    pub fn meaning(self) -> &'static str {
        self.meaning
    }
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}

macro_rules! codes {
    ($($constant:ident $name:literal $meaning:literal)*) => {
        impl Code {
            $(#[doc = $meaning] pub const $constant: Self = Self { name: $name, meaning: $meaning };)*

            /// Every code.
            pub const ALL: &'static [Self] = &[$(Self::$constant),*];
        }
    };
}

codes! {
    ADOPTED "adopted" "An entry already equalled what would be written, so mcpsync owns it from now on."
    AMBIGUOUS_PROJECT "ambiguous-project" "One TypeScript project's folder holds another's, or two would get one name, so neither has an entry."
    APPROVAL_IGNORED "approval-ignored" "A file pulled in by `extends` tried to approve tools."
    CLIENT_ONLY "client-only" "A value holds a name or an expression that only one client can fill."
    COMMAND_LINE "command-line" "`command` holds arguments as well as the program."
    CONFLICT "conflict" "A client has an entry of this name that mcpsync did not write or that was edited since, or would merge it with another server's."
    DAMAGED_RECORD "damaged-record" "A file that mcpsync keeps for itself is not understood."
    DAMAGED_VALUE "damaged-value" "A client would change or drop a variable's value, as it is on this machine."
    DEFAULT_USED "default-used" "With `--secrets resolve`, a variable is unset or empty, so its default was written."
    DISAGREEMENT "disagreement" "Clients define one server differently, so each keeps its own entry until you choose."
    DOUBTFUL_SECRET "doubtful-secret" "A value may be a secret, but was kept as text, since it may as well be an ordinary one."
    DRIFT "drift" "A client's entry is out of step with the manifest."
    DUPLICATE_SERVER "duplicate-server" "The manifest already has this server, under this name or another."
    EMPTY_IS_UNSET "empty-is-unset" "The client treats an empty variable as an unset one."
    ENVIRONMENT_UNKNOWN "environment-unknown" "It is not known whether the client passes a variable on to a launcher."
    EXTENDS "extends" "A file named in `extends` is missing, in a cycle, or more than 16 deep."
    FETCH "fetch" "A base cannot be fetched from git, or its copy is missing or was edited."
    FLOATING_VERSION "floating-version" "A package has no exact version, so each start may run different code."
    HEADER_SKIPPED "header-skipped" "The client cannot send a header. The server is left out, unless the manifest accepts this."
    HIDDEN "hidden" "The client prefers an entry or a setting in another place, so it does not use ours."
    INEXPRESSIBLE "inexpressible" "No entry can give the client the whole server, so it is left out."
    INPUT_UNFILLED "input-unfilled" "An `${input:id}` stays as text in a client that cannot prompt, since `launcher` is `none`."
    INSTALL_SCRIPT "install-script" "A package has an install script, which is not run, so its pin is kept only if the server starts."
    INTERRUPTED "interrupted" "The command was stopped by a signal."
    INVALID_FILE "invalid-file" "A client's file cannot be parsed or edited safely, and is left untouched."
    INVALID_VALUE "invalid-value" "A value in the manifest has the wrong type or form."
    INVALID_VARIABLE "invalid-variable" "A variable's value does not fit its declared type, or its place."
    IO "io" "A file cannot be read or written."
    KEYCHAIN "keychain" "The keychain is locked, slow or out of reach, or lacks the key to what is stored."
    KEYS_DROPPED "keys-dropped" "`add --force` replaced a server, and the new one lacks some of its keys. Its restrictions stay."
    LAST_FAILURE "last-failure" "A server failed the last time that a client started it through `mcpsync run`."
    LIMIT "limit" "A file is over 256 MiB (8 MiB for TOML, and 16 MiB for a pin, a tsconfig or an `envFile`), or nested more than 128 deep."
    LITERAL_PLACEHOLDER "literal-placeholder" "Text looks like a placeholder, but is delivered as it is."
    LOGIN_FAILED "login-failed" "A login or a logout could not be completed, or was refused as unsafe."
    MANAGED_RULE "managed-rule" "A company's rule keeps a client from starting an entry."
    MERGE_CONFLICT "merge-conflict" "A file has git's conflict markers. `sync` resolves those that lie in mcpsync's own entries."
    MISPLACED_KEY "misplaced-key" "A key does not apply to the server's transport."
    NAME_COLLISION "name-collision" "Two servers would have the same name in a client."
    NEEDS_LOGIN "needs-login" "A remote server asks for a login, or for a wider scope."
    NEEDS_MCPSYNC "needs-mcpsync" "A shared file has an entry that starts `mcpsync run`, so teammates need mcpsync too."
    NEWER_VERSION "newer-version" "A file was written for a newer mcpsync."
    NOTHING_TO_UNDO "nothing-to-undo" "No change is recorded on this machine."
    NOT_FOUND "not-found" "A server's command, folder or `envFile` does not exist."
    NOT_IMPORTED "not-imported" "A key of a client's entry has no place in a manifest."
    NOT_PINNED "not-pinned" "A server's runtime is not installed, or its pin or its projects are out of date."
    NOT_PLACED "not-placed" "A difference in the personal layer does not reach a client, since git would see it or `--local` was not given."
    NOT_FORWARDED "not-forwarded" "Never given, since a container's variables are always passed on. `allow` accepts the name."
    NO_MANIFEST "no-manifest" "There is no manifest and no `.mcp.json`."
    NO_TARGETS "no-targets" "No client is named, and none has a file here."
    NOT_A_TARGET "not-a-target" "A client was written or read, but the manifest's `targets` leave it out."
    NULL_IGNORED "null-ignored" "A `null` in `extra` is left out of the client's entry."
    OPTION_UNSUPPORTED "option-unsupported" "The client has no place for a time limit or an approval, so the entry lacks it."
    OVERRIDDEN "overridden" "The manifest was edited, but your personal layer says otherwise."
    OTHER_EDITION "other-edition" "Another edition of the client does not read the file, or the manifest accepts that it misreads an entry."
    PASTED_SECRET "pasted-secret" "A file holds what looks like a secret, where a placeholder belongs."
    PIN_FAILED "pin-failed" "A package cannot be resolved, verified or installed."
    POLICY "policy" "A server or a client's file breaks a `policy`. `allow` cannot accept it."
    POSIX_ONLY "posix-only" "A shared entry needs `sh` or `HOME`, which Windows lacks."
    REJECTED_ENTRY "rejected-entry" "A client cannot load one of its entries as it stands."
    REJECTED_FILE "rejected-file" "A client's file already has something that the client does not accept."
    REGISTRY "registry" "A registry cannot be reached, or lacks what was asked for."
    RELATIVE_PATH "relative-path" "A relative path breaks when the client is started in a subfolder."
    RENAMED "renamed" "The client refuses the server's name, so it has a substitute there."
    RESERVED_PASSTHROUGH "reserved-passthrough" "`extra` holds a key that it may not set."
    RESTORED "restored" "An edit to a TOML entry that `forEach` generates was taken back."
    RESTRICTION_DROPPED "restriction-dropped" "A server replaces an inherited one, and asks for a tool which that one hides. Only `allow` lets it have the tool."
    SCOPE_MERGE "scope-merge" "The client merges the entry with another of its name, which switches it off or adds to the same server."
    SCOPE_UNSUPPORTED "scope-unsupported" "The client has no file in this scope."
    SECRET_IN_GIT "secret-in-git" "A secret would reach a file that git tracks or would track, so it is not written there."
    SERVER_FAILED "server-failed" "A server did not start, did not answer, or broke the protocol."
    SESSION "session" "A session does not exist or may not be read here, or one of its commands failed."
    SHARED_FILE "shared-file" "A client also loads another client's file, or two clients' files are linked."
    STAND_IN "stand-in" "A pasted server holds an example, such as `/path/to/files`, where your own value belongs."
    STDOUT_NOISE "stdout-noise" "A server prints something other than the protocol on stdout."
    SYNTAX "syntax" "The manifest is not valid JSON with comments."
    TOOL_FAILED "tool-failed" "A tool that was called reported an error, or is switched off."
    TOOL_LIMIT "tool-limit" "A client is known to refuse so many tools, so long a name, or such a schema."
    TOOLS_EXPOSED "tools-exposed" "The client cannot enforce a tool filter. The server is left out, unless the manifest accepts this."
    TRANSPORT_UNKNOWN "transport-unknown" "A server has neither `command` nor `url`, and no inherited server to patch."
    TRANSPORT_UNSUPPORTED "transport-unsupported" "The client lacks the server's transport, so it is left out."
    UNKNOWN_CLIENT "unknown-client" "No client has this id."
    UNKNOWN_KEY "unknown-key" "A key is not known. That is an error in a manifest, and a warning in pasted text."
    UNKNOWN_SERVER "unknown-server" "The manifest has no server of this name."
    UNKNOWN_TOOL "unknown-tool" "A tool filter names a tool that the server lacks."
    UNREAD_VALUE "unread-value" "A variable has a value in the store or in a `.env` file, which some clients do not read."
    UNSET_VARIABLE "unset-variable" "A variable that a server needs is not set."
    UNTESTED_CLIENT "untested-client" "What is known of this client was read, and never tried with the client itself."
    UNTRUSTED "untrusted" "A client does not trust this project yet, so it ignores the project's servers."
    USAGE "usage" "The command cannot be carried out as it was given."
    WRONG_SYSTEM "wrong-system" "A server's command cannot work on one of the manifest's `systems`."
    WITHHELD "withheld" "The client deliberately refuses to pass on a variable, so the server is left out."
    WRAPPED_REMOTE "wrapped-remote" "An entry reaches a remote server through mcp-remote."
}

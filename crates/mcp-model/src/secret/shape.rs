//! What random text, and the ordinary things that are mistaken for it, look like.

use super::name::{is_one_of, words};

/// Stands in for a placeholder, or for a shell's variable, while the text around it is searched.
pub(super) const HOLE: char = '\u{1}';

const FILE_EXTENSIONS: &str = "json jsonc pem txt key p8 p12 pfx jks crt cer pub gpg yaml yml toml \
    env ini conf cfg db sqlite js mjs cjs ts py sh exe jar md html csv xml zip gz tgz whl git log";

pub(super) fn is_token_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '_' | '-' | '.')
}

pub(super) fn has_digit(text: &str) -> bool {
    text.contains(|c: char| c.is_ascii_digit())
}

pub(super) fn has_both_cases(text: &str) -> bool {
    text.contains(|c: char| c.is_ascii_uppercase())
        && text.contains(|c: char| c.is_ascii_lowercase())
}

pub(super) fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

pub(super) fn is_hex(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

pub(super) fn is_uuid(text: &str) -> bool {
    text.split('-').map(str::len).eq([8, 4, 4, 4, 12]) && text.split('-').all(is_hex)
}

/// The stretches of letters and digits.
pub(super) fn runs(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|run| !run.is_empty())
}

/// Whether a run of letters and digits reads as people write names: `oauth2`, `myProject`, `k8s`.
pub(super) fn is_readable(run: &str) -> bool {
    if run.len() <= 4 || is_digits(run) {
        return true;
    }
    let numbers = run.split(|c: char| !c.is_ascii_digit()).filter(|part| !part.is_empty()).count();
    if run.len() <= 7 && numbers <= 1 && !has_both_cases(run) {
        return true;
    }
    let has_real_word = words(run).any(|word| word.len() >= 5 && is_pronounceable(word));
    if run.len() <= 9 && numbers <= 1 && !has_both_cases(run) && has_real_word {
        return true;
    }
    let pieces = words(run).count() + numbers;
    // Random text that changes case can split into long pieces by chance, but it lacks vowels.
    let vowels = run.chars().filter(|c| is_vowel(*c)).count();
    let letters: usize = words(run).map(str::len).sum();
    let scraps = words(run).filter(|word| word.len() <= 2).count();
    let is_camel_case = words(run).count() <= 1 || (vowels * 4 >= letters && scraps <= 2);
    numbers <= 2 && run.len() >= pieces * 3 && is_camel_case && words(run).all(is_pronounceable)
}

fn is_vowel(c: char) -> bool {
    matches!(c.to_ascii_lowercase(), 'a' | 'e' | 'i' | 'o' | 'u' | 'y')
}

fn is_pronounceable(word: &str) -> bool {
    let capitals = word.bytes().take_while(u8::is_ascii_uppercase).count();
    let starts_with_stray_capitals = capitals < word.len() && (2..=3).contains(&capitals);
    word.len() <= 24
        && word.split(is_vowel).all(|consonants| consonants.len() <= 5)
        && !(starts_with_stray_capitals && word.len() < 7)
}

/// Words and numbers, joined as in a name, an address or a sentence.
pub(super) fn is_wordy(text: &str) -> bool {
    let is_mixed = |run: &&str| has_digit(run) && !is_digits(run);
    // A licence key has only short runs, but most of them mix letters and digits.
    let mixed = runs(text).filter(is_mixed).count();
    runs(text).all(is_readable)
        && (mixed < 3 || mixed * 2 <= runs(text).count())
        && !text.contains(['!', '#', '$', '%', '^', '&', '*'])
}

/// Long text in an alphabet of tokens, of which most cannot be read.
pub(super) fn is_random(text: &str) -> bool {
    let unpadded = text.trim_end_matches('=');
    if text.len() < 16 || !unpadded.chars().all(|c| is_token_char(c) || "+/~%".contains(c)) {
        return false;
    }
    let unreadable: usize = runs(text).filter(|run| !is_readable(run)).map(str::len).sum();
    unreadable >= 12 && unreadable * 2 >= text.len() && !is_uuid(text)
}

/// Something that says where a secret is kept, in the syntax of a shell or of another tool.
pub(super) fn is_reference(value: &str) -> bool {
    const STARTS: [&str; 14] = [
        "${",
        "$<",
        "$(",
        "$env:",
        "`",
        "{env:",
        "{file:",
        "{{",
        "env:",
        "file:",
        "keychain:",
        "keyring:",
        "vault:",
        "arn:",
    ];
    let is_variable = |name: &str| {
        mcp_env_translate::is_variable_name(name) && !has_both_cases(name) && is_wordy(name)
    };
    let windows_variable = value.strip_prefix('%').and_then(|rest| rest.split_once('%'));
    value.contains(HOLE)
        || STARTS.iter().any(|start| value.starts_with(start))
        || value.strip_prefix('$').and_then(|rest| rest.split('/').next()).is_some_and(is_variable)
        || windows_variable.is_some_and(|(name, _)| is_variable(name))
}

pub(super) fn is_switch(value: &str) -> bool {
    is_one_of(
        value,
        "true false yes no on off none null nil undefined 0 1 auto default enabled disabled \
         required optional include omit oauth oauth2 bearer basic token env stdin -",
    )
}

pub(super) fn is_url(value: &str) -> bool {
    value.split_once("://").is_some_and(|(scheme, _)| {
        !scheme.is_empty() && scheme.chars().all(|c| is_token_char(c) || matches!(c, '+' | ':'))
    })
}

pub(super) fn is_path(value: &str) -> bool {
    let has_drive = matches!(value.as_bytes(), [letter, b':', b'/' | b'\\', ..] if letter.is_ascii_alphabetic());
    let starts = ["./", "../", "~/", ".\\", "..\\", "~\\", "\\\\"];
    if has_drive || starts.iter().any(|start| value.starts_with(start)) {
        return true;
    }
    if value.rsplit_once('.').is_some_and(|(_, end)| is_one_of(end, FILE_EXTENSIONS)) {
        return true;
    }
    if let Some(rest) = value.strip_prefix('/') {
        // Base64 can start with a slash too, but hardly with a folder's name.
        let first = rest.split('/').next().unwrap_or("");
        let is_folder = first.len() >= 3 && !has_digit(first) && is_wordy(first);
        return is_wordy(value) || (is_folder && !value.contains(['+', '=']));
    }
    (value.contains(['/', '\\']) || value.starts_with('.')) && is_wordy(value)
}

/// A package or an image: `@scope/name`, `name@1.2`, `name==1.2`, `erc20-token-mcp`.
pub(super) fn is_package(value: &str) -> bool {
    let version = value.rsplit_once('@').or_else(|| value.rsplit_once("=="));
    let has_version =
        version.is_some_and(|(_, version)| version == "latest" || is_version(version));
    let says_so = runs(value).any(|run| is_one_of(run, "mcp server"))
        && !runs(value).last().is_some_and(is_digits);
    let says_stand_in = runs(value).any(|run| is_one_of(run, "your"));
    (has_version || says_so) && !says_stand_in && is_wordy(value)
}

/// `db.example:5432`, or a list of settings such as `id=npm,src=.npmrc`.
pub(super) fn is_host_or_settings(value: &str) -> bool {
    let is_host = value
        .rsplit_once(':')
        .is_some_and(|(host, port)| is_digits(port) && (host.contains('.') || host == "localhost"));
    let is_settings = value.contains(',') && value.split(',').all(|pair| pair.contains('='));
    (is_host || is_settings) && is_wordy(value)
}

/// `1.2`, `v2`, `1.2.3-beta.1`, and also an IP address.
pub(super) fn is_version(value: &str) -> bool {
    let numbers = value.trim_start_matches(['v', '^', '~']).split(['-', '+']).next().unwrap_or("");
    numbers.split('.').all(|number| is_digits(number) && number.len() <= 4)
        && (numbers.contains('.') || value.starts_with('v'))
        && is_wordy(value)
}

/// A pin such as `sha256:…`, or an account on a blockchain.
pub(super) fn is_digest(value: &str) -> bool {
    let algorithm = value.split_once([':', '-']).map_or("", |(algorithm, _)| algorithm);
    is_one_of(algorithm, "md5 sha1 sha256 sha384 sha512")
        || value.strip_prefix("0x").is_some_and(|hex| hex.len() == 40 && is_hex(hex))
}

/// A number, perhaps with a unit or separators: `8000`, `30s`, `2024-01-01`.
pub(super) fn is_number(value: &str) -> bool {
    let digits = value.trim_end_matches(|c: char| c.is_ascii_alphabetic());
    let unit = &value[digits.len()..];
    has_digit(digits)
        && digits.chars().all(|c| c.is_ascii_digit() || "-_.,:".contains(c))
        && (unit.is_empty() || is_one_of(unit, "ms s m h d k kb mb gb"))
}

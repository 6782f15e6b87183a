//! Decides about one whole value, given what its name means.

use super::name::{Meaning, is_one_of};
use super::shape::{
    has_both_cases, has_digit, is_digest, is_host_or_settings, is_number, is_package, is_path,
    is_random, is_reference, is_switch, is_url, is_uuid, is_version, is_wordy, runs,
};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Verdict {
    Ordinary,
    Doubtful,
    Secret,
}

/// Judges a value that may start with a scheme such as `Bearer`. Also returns that scheme's length.
pub(super) fn judge_with_scheme(meaning: Meaning, value: &str) -> (Verdict, usize) {
    let Some((scheme, rest)) = value.split_once(' ') else { return (judge(meaning, value), 0) };
    let credential = rest.trim_start();
    let length = value.len() - credential.len();
    if !is_one_of(scheme, "bearer basic token apikey api-key key bot ssws")
        && !scheme.ends_with("-Bearer")
    {
        return (judge(meaning, value), 0);
    }
    // Without a name to go by, `Basic usage` and `Token counter` are only words.
    let is_one_word = !credential.contains(' ');
    if !meaning.is_suspect() && !(is_one_word && (scheme == "Bearer" || !is_wordy(credential))) {
        return (Verdict::Ordinary, 0);
    }
    if credential.is_empty() || is_reference(credential) || is_switch(credential) {
        return (Verdict::Ordinary, length);
    }
    (Verdict::Secret, length)
}

pub(super) fn judge(meaning: Meaning, value: &str) -> Verdict {
    let value = value.trim();
    let may_be_secret = match meaning {
        Meaning::Identifier => false,
        Meaning::Nothing => (is_random(value) || calls_itself_secret(value)) && !is_package(value),
        _ => value.len() > 2,
    };
    if matches!(meaning, Meaning::Secret | Meaning::Authentication) && is_two_names(value) {
        return Verdict::Doubtful;
    }
    if !may_be_secret || is_something_else(value) {
        return Verdict::Ordinary;
    }
    let is_irregular = !is_wordy(value) && !is_number(value);
    match meaning {
        Meaning::Secret if is_number(value) || is_package(value) || is_plain_words(value) => {
            Verdict::Doubtful
        }
        Meaning::Secret => Verdict::Secret,
        Meaning::PossibleSecret | Meaning::Authentication
            if is_uuid(value)
                || is_login(value)
                || is_stand_in(value)
                || (is_irregular && value.len() >= 8) =>
        {
            Verdict::Secret
        }
        Meaning::PossibleSecret if is_number(value) && value.len() < 6 => Verdict::Ordinary,
        Meaning::PossibleSecret => Verdict::Doubtful,

        Meaning::Authentication if value.contains(':') || has_digit(value) => Verdict::Doubtful,
        Meaning::SecretIfRandom if is_random(value) => Verdict::Secret,
        Meaning::Nothing => Verdict::Doubtful,
        _ => Verdict::Ordinary,
    }
}

/// Judges the password of a URL or the like, where the place itself says what the value is.
pub(super) fn judge_password(user: &str, password: &str) -> Verdict {
    const WELL_KNOWN: &str = "password pass pwd postgres mysql root admin guest secret test dev \
        example changeme x-oauth-basic";
    if password.is_empty() || is_reference(password) {
        Verdict::Ordinary
    } else if (password == user && is_wordy(user)) || is_one_of(password, WELL_KNOWN) {
        Verdict::Doubtful
    } else {
        Verdict::Secret
    }
}

/// Whether the value is recognisably something that no name can make a secret.
fn is_something_else(value: &str) -> bool {
    is_reference(value)
        || is_switch(value)
        || is_url(value)
        || is_path(value)
        || (is_package(value) && value.starts_with('@'))
        || is_host_or_settings(value)
        || is_version(value)
        || is_digest(value)
}

/// A README's `YOUR_KEY` stands where a secret belongs, so a variable serves it best.
pub(super) fn is_stand_in(value: &str) -> bool {
    runs(value).any(|run| is_one_of(run, "your"))
}

/// `one/two` may be a relative path, or a user and a password as Neo4j joins them.
fn is_two_names(value: &str) -> bool {
    let is_name = |name: &str| !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric());
    value.split_once('/').is_some_and(|(first, second)| is_name(first) && is_name(second))
        && is_wordy(value)
}

/// `user:password`, where the password is more than a word or a number.
fn is_login(value: &str) -> bool {
    value.split_once(':').is_some_and(|(_, password)| {
        password.chars().all(|c| c.is_ascii_alphanumeric())
            && !is_number(password)
            && (has_digit(password) || has_both_cases(password))
    })
}

/// One or two words, or a variable's name. More words than that make a passphrase.
fn is_plain_words(value: &str) -> bool {
    let is_made_of_words =
        value.chars().all(|c| c.is_ascii_alphabetic() || "-_. ".contains(c)) && is_wordy(value);
    if !is_made_of_words || is_stand_in(value) {
        return false;
    }
    let is_variable = value.contains('_') && !value.contains(|c: char| c.is_ascii_lowercase());
    let is_word = |run: &str| run.len() <= 15 && !has_both_cases(&run[1..]);
    is_variable || (runs(value).count() <= 2 && runs(value).all(is_word))
}

/// A word such as `prod-token-7f`, which is numbered at its end as no package is.
fn calls_itself_secret(value: &str) -> bool {
    value.len() >= 10
        && !value.starts_with('-')
        && value.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '_' | '-'))
        && value.contains(|c: char| c.is_ascii_lowercase())
        && runs(value).last().is_some_and(has_digit)
        && runs(value).any(|run| is_one_of(run, "token secret password apikey"))
}

//! Shapes that are a secret under any name: vendors' tokens, JWTs and private keys.

use super::find::Findings;
use super::judge::Verdict;
use super::name::is_one_of;
use super::shape::{
    has_both_cases, has_digit, is_digits, is_hex, is_path, is_random, is_readable, is_token_char,
    is_uuid, is_wordy, runs,
};

/// How vendors start their tokens. Random text must follow.
const PREFIXES: &str = "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- gldt- glrt- glptt- glsa_ sk- sk_ \
    rk_live_ rk_test_ whsec_ xoxb- xoxp- xoxc- xoxa- xoxr- xoxs- xoxe xapp- AIza ya29. GOCSPX- hf_ \
    npm_ pypi- rubygems_ napi_ sbp_ sb_secret_ ntn_ secret_ lin_api_ lin_oauth_ ctx7sk- figd_ tvly- \
    pplx- fc- sntryu_ dop_v1_ doo_v1_ dor_v1_ shpat_ shpss_ shpca_ shppa_ SG. gsk_ xai- r8_ re_ \
    nvapi- pcsk_ lsv2_ jina_ apify_api_ dckr_pat_ dp.st. dp.pt. dp.sa. hvs. hvb. pul- PMAK- NRAK- \
    NRII- phx_ nfp_ pscale_ rnd_ tskey- xkeysib- sq0atp- sq0csp- squ_ sqp_ sqa_ CCIPAT_ bkua_ \
    HRKU- pat-na1- pat-eu1- AGE-SECRET-KEY- e2b_ csk- fw_ vcp_ AKCp cmVmdGtu ATBB sl. key- \
    eyJrIjoi sk.eyJ dt0c01. AstraCS";
/// These go on in Base64, whose `/`, `+` and `=` would end any other token.
const BASE64_PREFIXES: [&str; 9] =
    ["1//0", "ATATT", "ATCTT", "sntrys_", "glc_", "xoxd-", "ops_eyJ", "fm2_", "ABSK"];
const SHORTEST: usize = 20;

pub(super) fn find_tokens(text: &str, findings: &mut Findings) {
    // A folder with a generated name can look like a token.
    if text.starts_with(['/', '.', '~']) && !text.contains([' ', '=']) && is_path(text) {
        return;
    }
    let mut at = 0;
    while let Some(offset) = text[at..].find(is_token_char) {
        let start = at + offset;
        let rest = &text[start..];
        let is_base64 = BASE64_PREFIXES.iter().any(|prefix| rest.starts_with(prefix));
        let continues = |c| is_token_char(c) || c == '~' || (is_base64 && "+/=%".contains(c));
        at = start + rest.find(|c| !continues(c)).unwrap_or(rest.len());
        let word = text[start..at].trim_end_matches('.');
        if word.len() < SHORTEST {
            continue;
        }
        let end = start + word.len();
        if let Some(bot_start) = telegram_bot_start(&text[..start], word) {
            findings.add(bot_start..end, None, Verdict::Secret);
        } else if (is_base64 && has_random_part(word)) || is_token(word) {
            findings.add(start..end, None, Verdict::Secret);
        }
    }
}

fn is_token(word: &str) -> bool {
    if !has_random_part(word) {
        return is_aws_key_id(word);
    }
    PREFIXES.split(' ').any(|prefix| word.strip_prefix(prefix).is_some_and(has_random_part))
        || is_aws_key_id(word)
        || is_jwt(word)
        || has_vendor_pattern(word)
        || names_its_kind(word)
}

fn has_random_part(text: &str) -> bool {
    let ends_in_uuid = text.get(text.len().saturating_sub(36)..).is_some_and(is_uuid);
    let is_mixed = |part: &str| part.len() >= 20 && has_digit(part) && has_both_cases(part);
    ends_in_uuid
        || is_random(text)
        || runs(text).any(is_mixed)
        || (is_mixed(text) && !is_wordy(text))
        || runs(text).any(|run| run.len() >= 12 && !is_readable(run))
}

fn is_aws_key_id(word: &str) -> bool {
    word.len() == 20
        && (word.starts_with("AKIA") || word.starts_with("ASIA"))
        && word.bytes().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit())
}

fn is_jwt(word: &str) -> bool {
    word.starts_with("eyJ") && word.split('.').count() >= 3
}

/// Tokens whose prefix is too short to go by, or that have none.
fn has_vendor_pattern(word: &str) -> bool {
    let hex_after = |prefix: &str| {
        let hex = word.strip_prefix(prefix).and_then(|rest| rest.split('-').next());
        hex.is_some_and(|hex| hex.len() == 32 && is_hex(hex))
    };
    let has_parts = |lengths: &[usize]| word.split('.').map(str::len).eq(lengths.iter().copied());
    let is_databricks_or_twilio = hex_after("dapi") || hex_after("SK");
    let is_mailchimp = word
        .split_once("-us")
        .is_some_and(|(hex, n)| hex.len() == 32 && is_hex(hex) && is_digits(n));
    let is_airtable = word.starts_with("pat") && has_parts(&[17, 64]);
    let is_discord = word.starts_with(['M', 'N', 'O'])
        && [[24, 6, 27], [24, 6, 38], [26, 6, 38]].iter().any(|lengths| has_parts(lengths));
    let is_entra = word.len() >= 34 && word.get(4..6) == Some("Q~");
    let is_brave = word.starts_with("BSA") && word.len() == 31;
    let is_meta = word.starts_with("EAA") && word.len() >= 60;
    is_databricks_or_twilio
        || is_mailchimp
        || is_airtable
        || is_discord
        || is_entra
        || is_brave
        || is_meta
        || word.contains(".atlasv1.")
}

/// Many vendors follow one pattern: a short name, the kind of token, and random text.
fn names_its_kind(word: &str) -> bool {
    let Some((prefix, tail)) = word.rsplit_once(['_', '-']) else { return false };
    prefix.len() <= 24
        && is_random(tail)
        && !runs(prefix).any(|run| is_one_of(run, "pk pub public publishable"))
        && runs(prefix).any(|run| {
            is_one_of(run, "sk pat key apikey token secret")
                || (run == "live" && has_both_cases(tail))
        })
}

/// A Telegram token is the bot's number, a colon, and `word`. Returns where that number starts.
fn telegram_bot_start(before: &str, word: &str) -> Option<usize> {
    let number_and_before = before.strip_suffix(':')?;
    let start = number_and_before.trim_end_matches(|c: char| c.is_ascii_digit()).len();
    let has_number = (8..=10).contains(&(number_and_before.len() - start));
    (has_number && (34..=37).contains(&word.len()) && has_both_cases(word)).then_some(start)
}

/// Private keys in PEM form, from the first dash to the last.
pub(super) fn find_private_keys(text: &str, findings: &mut Findings) {
    const BEGIN: &str = "-----BEGIN ";
    const END: &str = "-----END ";
    const DASHES: &str = "-----";
    if !text.contains(DASHES) {
        return;
    }
    let mut at = 0;
    while let Some(offset) = text[at..].find(BEGIN) {
        let start = at + offset;
        at = start + BEGIN.len();
        if !text[at..].split('-').next().is_some_and(|kind| kind.contains("PRIVATE KEY")) {
            continue;
        }
        let footer = text[at..].find(END).map(|offset| at + offset + END.len());
        let end = footer.and_then(|from| Some(from + text[from..].find(DASHES)? + DASHES.len()));
        at = end.unwrap_or(text.len());
        if text[at..].trim().is_empty() {
            at = text.len();
        }
        if runs(&text[start..at]).any(|run| run.len() >= 12) {
            findings.add(start..at, Some("private_key"), Verdict::Secret);
        }
    }
}

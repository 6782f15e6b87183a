//! What the name of a variable, header, flag or key says about its value.

use std::collections::HashMap;
use std::sync::LazyLock;

const SECRET_WORDS: &str = "pass pw pwd pswd passcode passphrase pat psk authorization bearer \
    cookie cookies jwt mnemonic";
/// These also count at the end of a longer word, as in `PGPASSWORD`.
const SECRET_ENDINGS: [&str; 12] = [
    "pass",
    "pwd",
    "password",
    "passwd",
    "token",
    "secret",
    "apikey",
    "accesskey",
    "secretkey",
    "privatekey",
    "authkey",
    "licensekey",
];
const POSSIBLE_WORDS: &str = "key keys credential credentials creds signature sig secrets";
/// Keys that open something.
const SECRET_KEYS: &str = "api access secret private license licence encryption signing master \
    admin subscription account auth service role app application client shared";
/// Keys that open nothing.
const HARMLESS_KEYS: &str = "project space public pub publishable primary partition sort cache \
    issue team foreign idempotency routing row object hash range group site host gpg";
/// A name that ends so says something about a secret, such as where it is, and holds none.
const ABOUT_WORDS: &str = "path paths file files filename dir directory folder url uri endpoint host \
    port name names user username email type mode method methods provider header prefix scope \
    scopes enabled disabled required limit timeout ttl env var sock region domain command cmd stdin \
    count length len size strategy expiry expiration expires lifetime interval seconds secs ms \
    minutes hours days budget format algorithm alg encoding version policy backend store storage \
    source location issuer audience field param scheme flow server helper model symbol arn \
    pattern regex realm rotation threshold window style column label phrase \
    service hasher engine mount profile role roles mechanism";
const IDENTIFIER_WORDS: &str = "id ids ref sha hash commit rev revision digest project account \
    checksum integrity fingerprint thumbprint uuid guid tenant org workspace database bucket \
    address contract etag zone sid branch tag image pubkey mint kid client";
/// These tell one secret from another of its kind, as in `DB_PASSWORD_PROD`.
const QUALIFIERS: &str = "prod production dev development staging test local value work personal \
    ro rw readonly old new primary secondary base b v hex string";

/// What one word does in a name.
#[derive(Clone, Copy)]
enum Role {
    Means(Meaning),
    Qualifier,
    /// `--no-api-key` is a switch, and `MAX_TOKEN` is a number.
    Negation,
}

static ROLES: LazyLock<HashMap<&str, Role>> = LazyLock::new(|| {
    let lists = [
        (SECRET_WORDS, Role::Means(Meaning::Secret)),
        (POSSIBLE_WORDS, Role::Means(Meaning::PossibleSecret)),
        ("auth", Role::Means(Meaning::Authentication)),
        ("session salt hmac license tokens oauth", Role::Means(Meaning::SecretIfRandom)),
        (IDENTIFIER_WORDS, Role::Means(Meaning::Identifier)),
        (ABOUT_WORDS, Role::Means(Meaning::Nothing)),
        (QUALIFIERS, Role::Qualifier),
        ("no skip disable without ask max num", Role::Negation),
    ];
    let mut roles = HashMap::new();
    for (list, role) in lists {
        roles.extend(list.split(' ').map(|word| (word, role)));
    }
    roles
});

/// What a name says about the value that stands under it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Meaning {
    /// It is a secret, as under `API_KEY`.
    Secret,
    /// It is often one, as under `MAPS_KEY`.
    PossibleSecret,
    /// It is a secret or the choice of a method, as under `--auth`.
    Authentication,
    /// It is a secret only if it is random, as under `SESSION`.
    SecretIfRandom,
    /// It only identifies something, however random it looks, as under `TENANT_ID`.
    Identifier,
    /// The name says nothing.
    Nothing,
}

impl Meaning {
    pub(super) fn of(name: &str) -> Self {
        let mut meaning = Self::Nothing;
        let mut previous = "";
        let mut words = words(name).peekable();
        let mut negated = false;
        while let Some(word) = words.next() {
            // `NO_REPLY_PASSWORD` is a secret all the same, so a negation must be close to the end.
            if negated && (words.peek().is_none() || name.starts_with('-')) {
                return Self::Nothing;
            }
            negated = false;
            // The last words count most: `TOKEN_FILE` is a file, and `FILE_TOKEN` is a token.
            meaning = match ROLES.get(word.to_ascii_lowercase().as_str()) {
                Some(Role::Negation) => {
                    negated = true;
                    meaning.weakened()
                }
                Some(Role::Qualifier) => meaning,
                Some(Role::Means(own)) => own.after(previous, word),
                None if SECRET_ENDINGS.iter().any(|end| ends_with(word, end)) => {
                    Self::Secret.after(previous, word)
                }
                None if ends_with(word, "key") => Self::SecretIfRandom,
                None => meaning.weakened(),
            };
            previous = word;
        }
        // A flag may choose a method, but a header such as `X-Auth` carries the credential itself.
        if meaning == Self::Authentication
            && name.starts_with(['x', 'X'])
            && name[1..].starts_with('-')
        {
            return Self::PossibleSecret;
        }
        meaning
    }

    /// Corrects the meaning of `word` by the word before it.
    fn after(self, previous: &str, word: &str) -> Self {
        let is = |other: &str| word.eq_ignore_ascii_case(other);
        if (is("key") && is_one_of(previous, HARMLESS_KEYS))
            || (is("token") && is_one_of(previous, "page next eos bos pad stop"))
        {
            Self::Identifier
        } else if (is("key") && is_one_of(previous, SECRET_KEYS))
            || (is("phrase") && is_one_of(previous, "seed recovery pass secret"))
        {
            Self::Secret
        } else if is("id") && previous.eq_ignore_ascii_case("secret") {
            Self::PossibleSecret
        } else if (word == "PWD" && previous.is_empty())
            || (ends_with(word, "pass") && is_one_of(word, "bypass compass overpass askpass"))
        {
            Self::Nothing
        } else {
            self
        }
    }

    /// What is left of the meaning when an unknown word follows, as in `TOKEN_FOR_CI`.
    fn weakened(self) -> Self {
        match self {
            Self::Secret => Self::PossibleSecret,
            Self::Identifier | Self::SecretIfRandom => Self::Nothing,
            other => other,
        }
    }

    /// Whether the name gives any reason to suspect its value.
    pub(super) fn is_suspect(self) -> bool {
        !matches!(self, Self::Identifier | Self::Nothing)
    }
}

/// Whether a variable, header, flag or JSON key of this name is expected to hold a secret.
///
/// ```
/// use mcp_model::secret::is_secret_name;
///
/// assert!(is_secret_name("GITHUB_TOKEN") && is_secret_name("--api-key") && is_secret_name("dbPassword"));
/// assert!(!is_secret_name("TOKEN_PATH") && !is_secret_name("MAX_TOKENS"));
/// ```
pub fn is_secret_name(name: &str) -> bool {
    matches!(Meaning::of(name), Meaning::Secret | Meaning::PossibleSecret | Meaning::Authentication)
}

/// Whether `word` is in `list`, whose items are separated by spaces. Case does not count.
pub(super) fn is_one_of(word: &str, list: &str) -> bool {
    list.as_bytes()
        .split(|byte| *byte == b' ')
        .any(|item| item.eq_ignore_ascii_case(word.as_bytes()))
}

fn ends_with(word: &str, end: &str) -> bool {
    word.len()
        .checked_sub(end.len())
        .and_then(|at| word.get(at..))
        .is_some_and(|tail| tail.eq_ignore_ascii_case(end))
}

/// Splits at everything but letters, and where camel case starts a word.
pub(super) fn words(name: &str) -> impl Iterator<Item = &str> {
    let mut rest = name;
    std::iter::from_fn(move || {
        rest = rest.trim_start_matches(|c: char| !c.is_ascii_alphabetic());
        let ends_word = |pair: &[u8]| {
            !pair[1].is_ascii_alphabetic()
                || (pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase())
        };
        let (word, after) = rest.split_at(
            rest.as_bytes().windows(2).position(ends_word).map_or(rest.len(), |at| at + 1),
        );
        rest = after;
        (!word.is_empty()).then_some(word)
    })
}

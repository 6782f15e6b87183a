//! A ledger as text: a header, then one sorted JSON array a line, so that git merges it well and
//! both sides of a conflict can still be read.

use std::borrow::Cow;
use std::fmt::{self, Write};

use foldhash::HashMap;
use serde::de::{self, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

use super::{Details, FileFacts, FileRecord, Kind, Ledger, Record};
use crate::base::records::Fingerprint;

pub(crate) const VERSION: u64 = 1;
const USUAL_REST_OF_LINE: usize = 56;
const HELD: &str = "holds-secret";

#[derive(Serialize, Deserialize)]
pub(crate) struct Header {
    pub(crate) mcpsync: String,
    pub(crate) version: u64,
    /// In this machine's record, the project that it is for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) root: Option<String>,
}

#[derive(Default)]
pub(crate) struct Parsed {
    pub(crate) ledger: Ledger,
    pub(crate) header: Option<Header>,
    /// The first line that is neither understood nor a conflict marker, counted from 1.
    pub(crate) damaged_at: Option<usize>,
}

pub(crate) fn parse(text: &str) -> Parsed {
    let mut parsed = Parsed::default();
    let mut files: HashMap<Cow<'_, str>, FileRecord> = HashMap::default();
    for (index, line) in text.lines().enumerate() {
        if let Ok(Line { file, fact }) = serde_json::from_str(line) {
            let record = files.entry(file).or_default();
            match fact {
                Fact::File(facts) => record.facts = facts,
                Fact::Entry(entry) => record.entries.push(entry),
            }
        } else if let Ok(header) = serde_json::from_str::<Header>(line) {
            parsed.header =
                parsed.header.into_iter().chain([header]).max_by_key(|header| header.version);
        } else if !line.trim().is_empty() && !line.starts_with(['<', '=', '>', '|']) {
            parsed.damaged_at.get_or_insert(index + 1);
        }
    }
    for (file, mut record) in files {
        record.sort();
        parsed.ledger.files.insert(file.into_owned(), record);
    }
    parsed
}

/// Whether `text` is a ledger, or holds nothing that writing one would destroy.
pub(crate) fn is_ledger(text: &str) -> bool {
    text.trim().is_empty() || parse(text).header.is_some()
}

pub(crate) fn print(ledger: &Ledger, header: &Header) -> String {
    fn json(value: &impl Serialize) -> String {
        serde_json::to_string(value).unwrap_or_default()
    }
    let mut text = json(header) + "\n";
    for (file, record) in &ledger.files {
        let file = json(file);
        text.extend(["[", &file, ",\"file\",", &json(&record.facts), "]\n"]);
        text.reserve(record.entries.len() * (file.len() + USUAL_REST_OF_LINE));
        for entry in &record.entries {
            let kind = if entry.kind == Kind::Input { ",\"input\"," } else { ",\"server\"," };
            text.extend(["[", &file, kind, &json(&entry.name)]);
            // Writing to a string cannot fail.
            let _ = match entry.fingerprint {
                Fingerprint::Hash(hash) => write!(text, ",\"{hash:016x}\""),
                Fingerprint::HoldsSecret => write!(text, ",\"{HELD}\""),
            };
            if let Some(details) = &entry.details {
                text.extend([",", &json(details)]);
            }
            text.push_str("]\n");
        }
    }
    text
}

struct Line<'a> {
    file: Cow<'a, str>,
    fact: Fact,
}

enum Fact {
    File(FileFacts),
    Entry(Record),
}

#[derive(Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

impl<'de> Deserialize<'de> for Line<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(LineVisitor)
    }
}

struct LineVisitor;

impl<'de> Visitor<'de> for LineVisitor {
    type Value = Line<'de>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a line of a ledger")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Line<'de>, A::Error> {
        fn next<'de, T: Deserialize<'de>, A: SeqAccess<'de>>(items: &mut A) -> Result<T, A::Error> {
            items.next_element()?.ok_or_else(|| de::Error::custom("the line is cut short"))
        }
        let Text(file) = next(&mut items)?;
        let kind = match next(&mut items)? {
            "file" => return Ok(Line { file, fact: Fact::File(next(&mut items)?) }),
            "input" => Kind::Input,
            "server" => Kind::Server,
            _ => return Err(de::Error::custom("unknown kind")),
        };
        let Text(name) = next(&mut items)?;
        let fingerprint = match next(&mut items)? {
            HELD => Fingerprint::HoldsSecret,
            hash => Fingerprint::Hash(u64::from_str_radix(hash, 16).map_err(de::Error::custom)?),
        };
        let details = items.next_element::<Box<Details>>()?;
        Ok(Line {
            file,
            fact: Fact::Entry(Record { kind, name: name.into(), fingerprint, details }),
        })
    }
}

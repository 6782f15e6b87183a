//! Halves of surrogate pairs, as in `"\ud83d"`. JavaScript writes them when it cuts text short, and
//! JSON allows them, but a Rust string cannot hold them.
//!
//! While such a message is a value, each half is a character from the end of the last private plane.

use std::fmt::Write;
use std::ops::RangeInclusive;

const HALVES: RangeInclusive<u32> = 0xD800..=0xDFFF;
const FIRST_LOW_HALF: u32 = 0xDC00;
const FIRST_STAND_IN: u32 = 0x10_F800;

fn half_at(json: &str) -> Option<u32> {
    let code = u32::from_str_radix(json.strip_prefix("\\u")?.get(..4)?, 16).ok()?;
    HALVES.contains(&code).then_some(code)
}

/// The JSON text with a stand-in for each lone half.
pub(super) fn hide(json: &str) -> String {
    let mut hidden = String::with_capacity(json.len());
    let mut rest = json;
    while let Some(at) = rest.find('\\') {
        hidden.push_str(&rest[..at]);
        rest = &rest[at..];
        let kept = match half_at(rest) {
            None => {
                if rest.starts_with("\\\\") {
                    2
                } else {
                    1
                }
            }
            Some(..FIRST_LOW_HALF)
                if half_at(&rest[6..]).is_some_and(|low| low >= FIRST_LOW_HALF) =>
            {
                12
            }
            Some(half) => {
                hidden.extend(char::from_u32(FIRST_STAND_IN + half - HALVES.start()));
                rest = &rest[6..];
                continue;
            }
        };
        hidden.push_str(&rest[..kept]);
        rest = &rest[kept..];
    }
    hidden + rest
}

pub(super) fn restore(json: &str) -> String {
    let mut restored = String::with_capacity(json.len());
    for c in json.chars() {
        match u32::from(c).checked_sub(FIRST_STAND_IN) {
            // Writing to a string cannot fail.
            Some(offset) => _ = write!(restored, "\\u{:04x}", HALVES.start() + offset),
            None => restored.push(c),
        }
    }
    restored
}

//! Bytes to text and back.

use std::borrow::Cow;

use encoding_rs::{DecoderResult, UTF_8, UTF_16BE, UTF_16LE};

use crate::{Error, ErrorKind};

/// How a file's text is stored.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Encoding {
    /// UTF-8, with or without a byte order mark.
    Utf8,
    /// Little-endian UTF-16, as Windows PowerShell writes it.
    Utf16Le,
    /// Big-endian UTF-16.
    Utf16Be,
}

impl Encoding {
    /// Decodes a file. UTF-16 is known by its byte order mark, which stays in the text as U+FEFF.
    ///
    /// # Errors
    ///
    /// Invalid bytes are an error whose offset is their place in `bytes`.
    pub fn decode(bytes: Vec<u8>) -> Result<(String, Self), Error> {
        let (encoding, codec) = match encoding_rs::Encoding::for_bom(&bytes) {
            Some((codec, _)) if codec == UTF_16LE => (Self::Utf16Le, codec),
            Some((codec, _)) if codec == UTF_16BE => (Self::Utf16Be, codec),
            _ => (Self::Utf8, UTF_8),
        };
        // Only the streaming decoder says where an invalid byte is.
        let mut decoder = codec.new_decoder_without_bom_handling();
        let capacity = decoder.max_utf8_buffer_length_without_replacement(bytes.len());
        let mut text = String::with_capacity(capacity.unwrap_or_default());
        match decoder.decode_to_string_without_replacement(&bytes, &mut text, true) {
            (DecoderResult::InputEmpty, _) => Ok((text, encoding)),
            (DecoderResult::Malformed(invalid, read_after), read) => {
                let offset = read.saturating_sub(usize::from(invalid + read_after));
                let message = format!("the file is not valid {}", codec.name());
                Err(Error::syntax(&message, offset).with_hint("save the file as UTF-8"))
            }
            (DecoderResult::OutputFull, _) => {
                Err(Error::new(ErrorKind::Unsupported, "the file is too large to read"))
            }
        }
    }

    /// Encodes `text`. A byte order mark is written only if the text starts with one.
    pub fn encode(self, text: &str) -> Cow<'_, [u8]> {
        // `encoding_rs` has no encoder for UTF-16.
        match self {
            Self::Utf8 => Cow::Borrowed(text.as_bytes()),
            Self::Utf16Le => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            Self::Utf16Be => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        }
    }
}

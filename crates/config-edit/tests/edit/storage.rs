use mcpsync_config_edit::{Encoding, Patch};

use super::*;

#[test]
fn a_reverse_patch_holds_only_replaced_text() {
    let file = File::new(r#"{"servers": {"a": 1, "user": "SECRET", "b": 2}}"#, SERVERS);
    let edited =
        file.document().apply(&[add("a"), remove("b")], &|_| true, &mut Scaffold::default());
    let edited = edited.unwrap().unwrap();
    let stored = edited.reverse().to_json();
    assert!(!stored.to_string().contains("SECRET"));
    assert_eq!(Patch::from_json(&stored).unwrap().apply(edited.text()), Some(file.text));
}

#[test]
fn a_patch_refuses_another_text() {
    let patch = Patch::between("aéb", "aèèb");
    assert_eq!(patch.apply("aéb").as_deref(), Some("aèèb"));
    assert_eq!([patch.apply("axyb"), patch.apply("éé"), patch.apply("")], [None, None, None]);
    assert_eq!(Patch::from_json(&json!({ "length": 1, "hunks": [[0]] })), None);
}

#[test]
fn encodings_round_trip_and_locate_invalid_bytes() {
    let text = "\u{FEFF}é\u{1F600}";
    for encoding in [Encoding::Utf8, Encoding::Utf16Le, Encoding::Utf16Be] {
        assert_eq!(
            Encoding::decode(encoding.encode(text).into_owned()),
            Ok((text.to_owned(), encoding))
        );
    }
    for bytes in [
        &b"ab\xFF"[..],
        b"\xFF\xFEa",
        b"\xFE\xFF\xD8\x3D",
        b"\xFE\xFF\xD8\x3D\0a\0b",
        b"\xFF\xFE\0\xDCa\0",
        b"ab\xE2\x82cd",
        b"ab\xE2\x82",
    ] {
        assert_eq!(Encoding::decode(bytes.to_vec()).unwrap_err().offset(), Some(2));
    }
}

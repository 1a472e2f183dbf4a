//! Modified UTF-8 and descriptors.

use jvm_classfile::{BasicType, descriptor, legal, mutf8};

#[test]
fn every_utf16_unit_round_trips() {
    let bytes = mutf8::from_utf16(0..=u16::MAX);
    assert!(mutf8::is_valid(&bytes, false));
    assert!(mutf8::to_utf16(&bytes).eq(0..=u16::MAX));
}

#[test]
fn nul_and_supplementary_characters_differ_from_utf8() {
    let encoded = b"a\xc0\x80\xc3\xa9\xed\xa0\xbd\xed\xb8\x80";
    assert_eq!(*mutf8::from_str("a\0é😀"), *encoded);
    assert_eq!(mutf8::to_string(encoded), "a\0é😀");
    assert_eq!(mutf8::to_string(b"\xed\xa0\xbd!"), "\u{fffd}!");
    for illegal in [b"\0".as_slice(), b"\x80", b"\xc3", b"\xc1\x81", "😀".as_bytes()] {
        assert!(!mutf8::is_valid(illegal, false), "{illegal:?}");
    }
}

#[test]
fn descriptors_are_split_and_spelt() {
    let method = b"(I[[Ljava/lang/String;La)b;J)[Z";
    assert!(legal::is_method_descriptor(method));
    assert_eq!(descriptor::java_parameters(method), "int, java.lang.String[][], a)b, long");
    assert_eq!((descriptor::return_type(method), descriptor::parameter_slots(method)), (b"[Z".as_slice(), 5));
    for illegal in ["", "(", "()", "(V)V", "()[V", "(L;)V", "(La//b;)V", "(La.b;)V", "(La)V", "()VV"] {
        assert!(!legal::is_method_descriptor(illegal.as_bytes()), "{illegal}");
    }
    for primitive in BasicType::PRIMITIVES {
        assert_eq!(BasicType::of(&[primitive.letter()]), primitive);
        assert_eq!(BasicType::from_array_code(primitive as u8), Some(primitive));
    }
}

//! Damaged classes: nothing panics, and whatever the stock `java` makes of one, so do we.

use jvm_classfile::builder::ClassBuilder;
use jvm_classfile::{ClassFile, check_format, known, opcode, version};

use crate::library::{Library, with_version};
use crate::stock::{Program, judge};
use crate::subroutines::random_class;
use crate::uses::use_everything;

/// The magic number and version, which the VM checks itself.
const HEADER: usize = 8;

pub fn damaged(original: &[u8], count: usize) -> Vec<Vec<u8>> {
    let mut random = fastrand::Rng::with_seed(1);
    // Text is most of a class and the least interesting part, so most damage goes after the constants.
    let last_constant = *ClassFile::parse(original).unwrap().pool_offsets.iter().max().unwrap() as usize;
    let damage = |_| {
        let mut bytes = original.to_vec();
        let start = if random.u8(..4) == 0 { HEADER } else { last_constant };
        let byte = &mut bytes[random.usize(start..original.len())];
        *byte = match random.u8(..3) {
            0 => *byte ^ 1 << random.u8(..8),
            1 => byte.wrapping_add_signed(random.i8(-2..=2)),
            _ => random.u8(..=opcode::JSR_W),
        };
        bytes
    };
    (0..count).map(damage).collect()
}

fn assert_verdicts_agree(classes: &[Vec<u8>]) {
    let mut library = Library::default();
    let mut linked = 0;
    for (case, (bytes, theirs)) in classes.iter().zip(judge("link", classes)).enumerate() {
        let ours = library.link(bytes);
        if ours.is_ok() {
            use_everything(bytes);
            linked += 1;
        }
        assert!(
            theirs == "undefined" || ours.is_ok() == theirs.starts_with("linked"),
            "case {case}: {ours:?}, but {theirs}"
        );
    }
    assert!((classes.len() / 50..classes.len() / 2).contains(&linked), "{linked} linked");
}

#[test]
fn damaged_classes_link_exactly_if_they_do_in_the_stock_java() {
    let victim = Program::compile("Victim", &["-g", "-parameters", "--release", "17"]).main_class();
    assert_verdicts_agree(&damaged(&victim, 6000));
}

#[test]
fn damaged_subroutines_link_exactly_if_they_do_in_the_stock_java() {
    let classes: Vec<_> = (0..20).flat_map(|seed| damaged(&random_class(seed), 200)).collect();
    assert_verdicts_agree(&classes);
}

#[test]
fn every_truncation_is_reported() {
    let class = random_class(0);
    for length in 0..class.len() {
        assert_eq!(ClassFile::parse(&class[..length]).unwrap_err().to_string(), "Truncated class file");
    }
    let error = ClassFile::parse(&[&class[..], &[0]].concat()).unwrap_err();
    assert_eq!(error.to_string(), "Extra bytes at the end of class file");
}

#[test]
fn an_old_class_may_have_more_inner_classes_than_it_counts_but_not_fewer() {
    let counting = |count: u16| {
        let mut class = ClassBuilder::new(0, b"T", known::OBJECT);
        class.major = version::JAVA_5 - 1;
        let row = [count, class.pool.class(b"T$U"), 0, 0, 0];
        class.attribute(b"InnerClasses", row.map(u16::to_be_bytes).as_flattened());
        class.finish().unwrap()
    };
    let classes = [0, 1, 2].map(counting);
    let ours = classes.each_ref().map(|class| Library::default().verdict(class));
    assert_eq!(ours, ["linked", "linked", "ClassFormatError"]);
    assert!(judge("link", &classes).iter().zip(ours).all(|(theirs, ours)| theirs.starts_with(ours)));
}

#[test]
fn an_attribute_newer_than_its_class_is_ignored() {
    let mut class = ClassBuilder::new(0, b"T", known::OBJECT);
    class.attribute(b"NestHost", b"junk");
    let old = class.finish().unwrap();
    let class = ClassFile::parse(&old).unwrap();
    assert_eq!((check_format(&class), class.attributes.find(class.pool(), b"NestHost")), (Ok(()), None));
    let error = check_format(&ClassFile::parse(&with_version(&old, version::JAVA_11)).unwrap()).unwrap_err();
    assert_eq!(error.to_string(), "Wrong NestHost attribute length 4 in class file T");
}

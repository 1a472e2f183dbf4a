//! Any class that passes the format check comes back whole from a pack, and the facts noted of it hold.
//!
//! A pack itself is trusted once its checksum has passed, so what an outsider controls is the classes in it.
#![no_main]

use fuzz::with_library;
use jvm_classfile::{ClassFile, ClassKey, Notes, Pack, check_format, facts_hold, usage, verify_noting, write_pack};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some(class) = ClassFile::parse(bytes).ok().filter(|class| check_format(class).is_ok()) else { return };
    let facts = with_library(|library| verify_noting(&class, &mut library.around(&class).ok()?).ok());
    let usage: Vec<u8> = class.methods.iter().map(|method| method.name as u8 % (usage::COMPILED + 1)).collect();
    let key = ClassKey::new(0, bytes);
    let notes = Notes { key, usage: &usage, facts: facts.as_deref().unwrap_or_default(), idle_packs: 0 };
    let pack = write_pack(&[(class.clone(), notes)]);
    let packed = Pack::new(&pack).find(key).unwrap();
    assert!(packed.notes == notes && packed.to_bytes() == bytes && packed.parse().name() == class.name());
    if let Some(facts) = &facts {
        assert_eq!(with_library(|library| facts_hold(facts, &mut library.around(&class)?)), Ok(true));
    }
});

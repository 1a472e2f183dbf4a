//! A pack loses nothing of a class, and is smaller than its classes.

use jvm_classfile::{ClassFile, ClassKey, Notes, Pack, check_format, usage, write_pack};

use crate::damage::damaged;
use crate::java_base::CLASSES;
use crate::stock::Program;

#[test]
fn every_class_of_java_base_comes_back() {
    assert_all_come_back(CLASSES.iter().map(|bytes| ClassFile::parse(bytes).unwrap()).collect());
}

/// A class that is loaded but never linked may have any code.
#[test]
fn damaged_classes_that_can_be_loaded_come_back() {
    let victim = Program::compile("Victim", &["-g", "-parameters", "--release", "17"]).main_class();
    let classes = std::collections::BTreeSet::from_iter(damaged(&victim, 6000));
    let parsed = classes.iter().filter_map(|bytes| ClassFile::parse(bytes).ok());
    assert_all_come_back(parsed.filter(|file| check_format(file).is_ok()).collect());
}

fn assert_all_come_back(files: Vec<ClassFile<'_>>) {
    assert!(files.len() > 1000);
    let mut random = fastrand::Rng::with_seed(1);
    let mut random_usage = |file: &ClassFile<'_>| file.methods.iter().map(|_| random.u8(..=usage::CHECKED)).collect();
    let usages: Vec<Vec<u8>> = files.iter().map(&mut random_usage).collect();
    let classes = files.into_iter().zip(&usages).map(|(file, usage)| {
        let notes = Notes { key: ClassKey::new(0, file.bytes), usage, facts: &usage[usage.len() / 2..], idle_packs: 2 };
        (file, notes)
    });
    let classes: Vec<_> = classes.collect();
    let bytes = write_pack(&classes);
    assert!(bytes.len() < classes.iter().map(|(file, _)| file.bytes.len()).sum());

    let pack = Pack::new(&bytes);
    for (file, notes) in &classes {
        let packed = pack.find(notes.key).unwrap();
        assert!(packed.notes == *notes && packed.to_bytes() == file.bytes && packed.parse().name() == file.name());
        assert!(pack.find(ClassKey::new(1, file.bytes)).is_none());
    }
    assert!(pack.classes().map(|packed| packed.notes.key).eq(classes.iter().map(|(_, notes)| notes.key)));
}

//! A pack loses nothing of a class, and is smaller than its classes.

use jvm_classfile::{ClassFile, ClassKey, Notes, Pack, usage, write_pack};

use crate::java_base::CLASSES;

#[test]
fn every_class_of_java_base_comes_back() {
    let mut random = fastrand::Rng::with_seed(1);
    let files: Vec<_> = CLASSES.iter().map(|bytes| ClassFile::parse(bytes).unwrap()).collect();
    let mut random_usage = |file: &ClassFile<'_>| file.methods.iter().map(|_| random.u8(..=usage::COMPILED)).collect();
    let usages: Vec<Vec<u8>> = files.iter().map(&mut random_usage).collect();
    let classes = files.into_iter().zip(&usages).map(|(file, usage)| {
        let notes = Notes { key: ClassKey::new(0, file.bytes), usage, facts: &usage[usage.len() / 2..], idle_packs: 2 };
        (file, notes)
    });
    let classes: Vec<_> = classes.collect();
    let bytes = write_pack(&classes);
    assert!(bytes.len() < CLASSES.iter().map(Vec::len).sum());

    let pack = Pack::new(&bytes);
    for (file, notes) in &classes {
        let packed = pack.find(notes.key).unwrap();
        assert!(packed.notes == *notes && packed.to_bytes() == file.bytes && packed.parse().name() == file.name());
        assert!(pack.find(ClassKey::new(1, file.bytes)).is_none());
    }
    assert!(pack.classes().map(|packed| packed.notes.key).eq(classes.iter().map(|(_, notes)| notes.key)));
}

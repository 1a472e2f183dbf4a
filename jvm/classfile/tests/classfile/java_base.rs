//! Every class of `java.base`: read as `classfile-parser` reads it, and accepted by both verifiers.

use std::sync::LazyLock;

use classfile_parser::attribute_info::{AttributeInfo, code_attribute_parser};
use classfile_parser::code_attribute::code_parser;
use classfile_parser::constant_info::ConstantInfo;
use jvm_classfile::{
    Attributes, ClassFile, Code, Constant, ConstantPool, MemberRef, check_format, has_dead_operands, instructions,
    may_unpair_monitors, mutf8, tag, version,
};

use crate::library::{Library, with_version};
use crate::stock::IMAGE;

pub static CLASSES: LazyLock<Vec<Vec<u8>>> = LazyLock::new(|| {
    let paths = IMAGE.paths("java.base").filter(|path| path.ends_with(b".class") && path != b"module-info.class");
    let classes: Vec<_> = paths.map(|path| IMAGE.read(&IMAGE.find("java.base", path).unwrap()).unwrap()).collect();
    assert!(classes.len() > 5000);
    classes
});

#[test]
fn the_oracle_agrees() {
    for bytes in CLASSES.iter() {
        let ours = ClassFile::parse(bytes).unwrap();
        let pool = ours.pool();
        if (0..pool.len() as u16).any(|index| pool.tag(index) == tag::DYNAMIC) {
            continue; // The oracle does not know this tag.
        }
        let (_, theirs) = classfile_parser::class_parser(bytes).unwrap();
        assert_eq!((ours.major, ours.minor), (theirs.major_version, theirs.minor_version));
        assert_eq!((ours.this_class, ours.super_class), (theirs.this_class, theirs.super_class));
        assert_eq!(ours.interfaces, theirs.interfaces);
        assert_eq!(pool.len(), theirs.const_pool.len() + 1);
        (1..).zip(&theirs.const_pool).for_each(|(index, constant)| compare_constant(pool, index, constant));
        compare_attributes(pool, ours.attributes, &theirs.attributes);
        assert_eq!((ours.fields.len(), ours.methods.len()), (theirs.fields.len(), theirs.methods.len()));
        for (ours, theirs) in ours.fields.iter().zip(&theirs.fields) {
            assert_eq!((ours.name, ours.descriptor), (theirs.name_index, theirs.descriptor_index));
            assert_eq!(ours.access, theirs.access_flags.bits());
            compare_attributes(pool, ours.attributes, &theirs.attributes);
        }
        for (ours, theirs) in ours.methods.iter().zip(&theirs.methods) {
            assert_eq!((ours.name, ours.descriptor), (theirs.name_index, theirs.descriptor_index));
            compare_attributes(pool, ours.attributes, &theirs.attributes);
        }
    }
}

fn compare_constant(pool: ConstantPool<'_>, index: u16, theirs: &ConstantInfo) {
    let is_member = |ours: MemberRef<'_>, class, name_and_type| {
        ours.class == class && (ours.name, ours.descriptor) == pool.name_and_type(name_and_type)
    };
    let agrees = match (pool.get(index), theirs) {
        (None, ConstantInfo::Unusable) => true,
        (Some(Constant::Utf8(ours)), ConstantInfo::Utf8(theirs)) => ours == theirs.bytes,
        (Some(Constant::Integer(ours)), ConstantInfo::Integer(theirs)) => ours == theirs.value,
        (Some(Constant::Long(ours)), ConstantInfo::Long(theirs)) => ours == theirs.value,
        (Some(Constant::Float(ours)), ConstantInfo::Float(theirs)) => ours.to_bits() == theirs.value.to_bits(),
        (Some(Constant::Double(ours)), ConstantInfo::Double(theirs)) => ours.to_bits() == theirs.value.to_bits(),
        (Some(Constant::Class(ours)), ConstantInfo::Class(theirs)) => ours == pool.utf8(theirs.name_index),
        (Some(Constant::String(ours)), ConstantInfo::String(theirs)) => ours == pool.utf8(theirs.string_index),
        (Some(Constant::MethodType(ours)), ConstantInfo::MethodType(theirs)) => {
            ours == pool.utf8(theirs.descriptor_index)
        }
        (Some(Constant::Field(ours)), ConstantInfo::FieldRef(theirs)) => {
            is_member(ours, theirs.class_index, theirs.name_and_type_index)
        }
        (Some(Constant::Method(ours)), ConstantInfo::MethodRef(theirs)) => {
            is_member(ours, theirs.class_index, theirs.name_and_type_index)
        }
        (Some(Constant::InterfaceMethod(ours)), ConstantInfo::InterfaceMethodRef(theirs)) => {
            is_member(ours, theirs.class_index, theirs.name_and_type_index)
        }
        (Some(Constant::NameAndType { name, descriptor }), ConstantInfo::NameAndType(theirs)) => {
            (name, descriptor) == (pool.utf8(theirs.name_index), pool.utf8(theirs.descriptor_index))
        }
        (Some(Constant::MethodHandle { kind, reference }), ConstantInfo::MethodHandle(theirs)) => {
            (kind, reference) == (theirs.reference_kind, theirs.reference_index)
        }
        (Some(Constant::InvokeDynamic(ours)), ConstantInfo::InvokeDynamic(theirs)) => {
            ours.bootstrap == theirs.bootstrap_method_attr_index
                && (ours.name, ours.descriptor) == pool.name_and_type(theirs.name_and_type_index)
        }
        _ => false,
    };
    assert!(agrees, "{:?} is not {theirs:?}", pool.get(index));
}

fn compare_attributes(pool: ConstantPool<'_>, ours: Attributes<'_>, theirs: &[AttributeInfo]) {
    assert!(ours.iter(pool).eq(theirs.iter().map(|theirs| (pool.utf8(theirs.attribute_name_index), &theirs.info[..]))));
    let Some(body) = ours.find(pool, b"Code") else { return };
    let (ours, (_, theirs)) = (Code::parse(body).unwrap(), code_attribute_parser(body).unwrap());
    assert_eq!(
        (ours.max_stack, ours.max_locals, ours.bytecode),
        (theirs.max_stack, theirs.max_locals, &theirs.code[..])
    );
    let their_handlers =
        theirs.exception_table.iter().map(|row| [row.start_pc, row.end_pc, row.handler_pc, row.catch_type]);
    assert!(ours.handlers().map(|row| [row.start, row.end, row.target, row.catch_type]).eq(their_handlers));
    let (_, their_instructions) = code_parser(&theirs.code).unwrap();
    assert!(instructions(ours.bytecode).map(|(bci, _)| bci).eq(their_instructions.into_iter().map(|(bci, _)| bci)));
    compare_attributes(pool, ours.attributes, &theirs.attributes);
}

#[test]
fn every_class_verifies() {
    let mut library = Library::default();
    for bytes in CLASSES.iter() {
        assert_eq!(library.link(bytes), Ok(()));
    }
}

#[test]
fn every_class_that_java_5_could_hold_verifies_by_inference() {
    let (mut library, mut verified) = (Library::default(), 0);
    for bytes in CLASSES.iter().map(|bytes| with_version(bytes, version::JAVA_5)) {
        let class = ClassFile::parse(&bytes).unwrap();
        match check_format(&class).map(|()| library.link(&bytes)) {
            Ok(Ok(())) => verified += 1,
            // Lambdas, default methods, and static calls of interface methods came later.
            Err(_) => {}
            Ok(Err(failure)) => assert!(
                format!("{failure:?}").contains("Illegal type at constant pool entry"),
                "{failure:?} in {}",
                mutf8::to_string(class.name())
            ),
        }
    }
    assert!(verified > CLASSES.len() / 2);
}

#[test]
fn no_method_is_kept_from_the_compilers() {
    for class in CLASSES.iter().map(|bytes| ClassFile::parse(bytes).unwrap()) {
        for method in &class.methods {
            let Some(body) = method.attributes.find(class.pool(), b"Code") else { continue };
            let code = Code::parse(body).unwrap();
            let needs_checks = may_unpair_monitors(class.pool(), &code) || has_dead_operands(class.pool(), &code);
            assert!(!needs_checks, "{}", mutf8::to_string(class.name()));
        }
    }
}

//! Which methods must be checked as they run.

use jvm_classfile::builder::CodeBuilder;
use jvm_classfile::opcode::*;
use jvm_classfile::{ClassFile, may_unpair_monitors, version};

use crate::library::{bodies, class_with_method};

fn check(bytecode: &[u8]) -> bool {
    let mut code = CodeBuilder::new();
    code.bytes(bytecode).op(RETURN);
    let bytes = class_with_method(version::JAVA_8, b"(LU;LU;)V", |_| code.finish(4, 4).unwrap());
    let class = ClassFile::parse(&bytes).unwrap();
    may_unpair_monitors(class.pool(), &bodies(&class).next().unwrap().1)
}

#[test]
fn monitors_are_told_apart() {
    assert!(!check(&[ALOAD_0, DUP, ASTORE_2, MONITORENTER, ALOAD_1, ASTORE_0, ALOAD_2, MONITOREXIT]));
    assert!(check(&[ALOAD_0, MONITORENTER, ALOAD_1, MONITOREXIT]));
    assert!(check(&[ALOAD_0, MONITORENTER, ALOAD_1, ASTORE_0, ALOAD_0, MONITOREXIT]));
}

//! Which methods must be checked as they run.

use jvm_classfile::builder::{ClassBuilder, CodeBuilder};
use jvm_classfile::opcode::*;
use jvm_classfile::{ClassFile, Code, Declaration, access, known, needs_run_time_checks};

/// For a static method of an interface `T`. `write` also gets the constants of `T` and of its method.
fn needs_checks(descriptor: &[u8], write: impl FnOnce(&mut CodeBuilder, u16, u16)) -> bool {
    let mut class = ClassBuilder::new(access::INTERFACE | access::ABSTRACT, b"T", known::OBJECT);
    let mut code = CodeBuilder::new();
    write(&mut code, class.pool.class(b"T"), class.pool.method(b"T", b"m", b"()V", true));
    code.op(RETURN);
    let body = code.finish(4, 4).unwrap();
    class.method(access::STATIC, b"n", descriptor, &body);
    let bytes = class.finish().unwrap();
    let class = ClassFile::parse(&bytes).unwrap();
    needs_run_time_checks(class.pool(), &Code::parse(&body).unwrap(), Declaration::of(&class, &class.methods[0]))
}

#[test]
fn a_special_call_needs_a_receiver_that_is_declared_or_cast() {
    let forwards = |descriptor: &[u8], is_cast: bool| {
        needs_checks(descriptor, |code, interface, method| {
            code.op(ALOAD_2);
            if is_cast {
                code.op_index(CHECKCAST, interface);
            }
            code.op_index(INVOKESPECIAL, method);
        })
    };
    assert!(!forwards(b"(JLT;)V", false) && !forwards(b"(JLU;)V", true));
    assert!(forwards(b"(ILT;LU;)V", false));
}

#[test]
fn monitors_are_told_apart() {
    let check = |bytecode: &[u8]| needs_checks(b"(LU;LU;)V", |code, _, _| _ = code.bytes(bytecode));
    assert!(!check(&[ALOAD_0, DUP, ASTORE_2, MONITORENTER, ALOAD_1, ASTORE_0, ALOAD_2, MONITOREXIT]));
    assert!(check(&[ALOAD_0, MONITORENTER, ALOAD_1, MONITOREXIT]));
    assert!(check(&[ALOAD_0, MONITORENTER, ALOAD_1, ASTORE_0, ALOAD_0, MONITOREXIT]));
}

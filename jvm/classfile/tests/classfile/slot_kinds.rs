//! The collector's map of a frame.

use jvm_classfile::builder::CodeBuilder;
use jvm_classfile::opcode::*;
use jvm_classfile::{ClassFile, FrameKinds, Kind, Shuffle, SlotKinds, version};

use crate::java_base::CLASSES;
use crate::library::{bodies, class_with_method};
use crate::uses::assert_consistent;

#[test]
fn kinds_suit_the_instructions_of_java_base() {
    for class in CLASSES.iter().map(|bytes| ClassFile::parse(bytes).unwrap()) {
        bodies(&class).for_each(|(method, code)| assert_consistent(&class, method, code));
    }
}

#[test]
fn conflicting_and_overlapped_locals_are_dead() {
    use Kind::*;
    let mut code = CodeBuilder::new();
    let (join, handler) = (code.label(), code.label());
    code.load(Ref, 0).jump(IFNULL, join).push_int(1).store(Int, 0).bind(join);
    let at_join = code.position();
    code.op(ACONST_NULL).store(Ref, 2).op(DCONST_0).op(ACONST_NULL);
    let at_shuffle = code.position();
    code.op(DUP_X2).op(RETURN);
    let unreachable = code.position();
    code.op(NOP).bind(handler);
    let at_handler = code.position();
    code.op(ATHROW).handler(at_join..unreachable, handler, 0);
    let descriptor = b"(Ljava/lang/Object;JF)V";
    let bytes = class_with_method(version::JAVA_5, descriptor, |_| code.finish(4, 5).unwrap());
    let class = ClassFile::parse(&bytes).unwrap();
    let kinds = SlotKinds::analyze(class.pool(), bodies(&class).next().unwrap().1, descriptor, true);

    let frame =
        |locals: [Option<Kind>; 5], stack: &[Kind]| Some(FrameKinds { locals: locals.into(), stack: stack.into() });
    assert_eq!(kinds.at(0), frame([Some(Ref), Some(Long), None, Some(Float), None], &[]));
    assert_eq!(kinds.at(at_join), frame([None, Some(Long), None, Some(Float), None], &[]));
    assert_eq!(kinds.at(at_shuffle), frame([None, None, Some(Ref), Some(Float), None], &[Double, Ref]));
    assert_eq!(kinds.at(at_shuffle).unwrap().shuffled_values(Shuffle::DupX2), (1, 1));
    assert_eq!(kinds.at(at_shuffle + 1).unwrap().stack, [Ref, Double, Ref]);
    assert_eq!(kinds.at(unreachable), None);
    assert_eq!(kinds.at(at_handler), frame([None, None, None, Some(Float), None], &[Ref]));
}

//! What the VM does with a class that has linked. The fuzzers share it.

use jvm_classfile::{
    ClassFile, Code, Instruction, Member, SlotKinds, access, attribute, has_dead_operands, inline_subroutines,
    instructions, may_unpair_monitors, null_pointer_message,
};

use crate::library::bodies;

/// Asserts that each reachable load finds what it expects, and that the stack fits.
pub fn assert_consistent(class: &ClassFile<'_>, method: &Member<'_>, code: Code<'_>) {
    let pool = class.pool();
    let kinds = SlotKinds::analyze(pool, code, pool.utf8(method.descriptor), method.access & access::STATIC != 0);
    // Replaying costs the length of a block, and a few initialisers are one long block.
    for (bci, instruction) in instructions(code.bytecode).take(500) {
        let Some(frame) = kinds.at(bci) else { continue };
        assert!(frame.stack.iter().map(|kind| kind.slots()).sum::<usize>() <= code.max_stack.into());
        match instruction {
            Instruction::Load(kind, slot) => assert_eq!(frame.locals[usize::from(slot)], Some(kind)),
            Instruction::Store(kind, _) | Instruction::Return(Some(kind)) => {
                assert_eq!(frame.stack.last(), Some(&kind))
            }
            _ => {}
        }
    }
}

/// Uses a class that linked in every way that the VM does.
pub fn use_everything(bytes: &[u8]) {
    let class = ClassFile::parse(bytes).unwrap();
    let pool = class.pool();
    for (method, code) in bodies(&class) {
        may_unpair_monitors(pool, &code);
        has_dead_operands(pool, &code);
        let inlined = inline_subroutines(pool, code).unwrap();
        let code = inlined.as_ref().map_or(code, |inlined| Code::parse(&inlined.body).unwrap());
        assert_consistent(&class, method, code);
        for (bci, _) in instructions(code.bytecode).step_by(7) {
            code.line_at(pool, bci);
            null_pointer_message(pool, code, pool.utf8(method.descriptor), method.access & access::STATIC != 0, bci);
        }
        let annotations = method.attributes.find(pool, b"RuntimeVisibleAnnotations").unwrap_or_default();
        attribute::annotation_types(pool, annotations).for_each(drop);
    }
    let inner_classes = class.attributes.find(pool, b"InnerClasses").unwrap_or_default();
    assert!(attribute::inner_classes(inner_classes).all(|row| !pool.class_name(row.inner).is_empty()));
}

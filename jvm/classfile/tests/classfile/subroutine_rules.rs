//! The verifier's rules for subroutines, against HotSpot's.

use jvm_classfile::builder::{CodeBuilder, Label, PoolBuilder};
use jvm_classfile::opcode::*;
use jvm_classfile::{known, version};

use crate::library::{Library, class_with_method};
use crate::uses::use_everything;
use crate::verifier::assert_verdicts_agree;

/// Assembles statements that semicolons part. A digit binds that label; a jump, or `catch`, names one.
/// `catch` guards what lies since `try`. The method has an int in local 0.
fn assemble(source: &str) -> Vec<u8> {
    class_with_method(version::JAVA_5, b"(I)V", |pool: &mut PoolBuilder| {
        let (mut code, mut guarded) = (CodeBuilder::new(), 0);
        let labels: [Label; 10] = std::array::from_fn(|_| code.label());
        for statement in source.split("; ") {
            let (word, operand) = statement.split_once(' ').unwrap_or((statement, "0"));
            let (operand, here) = (operand.parse::<u8>().unwrap(), code.position());
            let label = labels[usize::from(operand)];
            match ((0..=JSR_W).find(|&opcode| name(opcode) == word), word) {
                (Some(opcode @ (JSR | GOTO | IFEQ)), _) => code.jump(opcode, label),
                (Some(RET), _) => code.bytes(&[RET, operand]),
                (Some(NEW), _) => code.op_index(NEW, pool.class(known::OBJECT)),
                (Some(opcode), _) => code.op(opcode),
                (_, "construct") => {
                    code.op_index(INVOKESPECIAL, pool.method(known::OBJECT, known::CONSTRUCTOR, b"()V", false))
                }
                (_, "absent") => code.op(ACONST_NULL).op_index(CHECKCAST, pool.class(b"Absent")),
                (_, "object") => code.op(ACONST_NULL).op_index(CHECKCAST, pool.class(known::OBJECT)),
                (_, "catch") => code.handler(guarded..here, label, 0),
                (_, "try") => {
                    guarded = here;
                    continue;
                }
                _ => code.bind(labels[word.parse::<usize>().unwrap()]),
            };
        }
        code.finish(4, 5).unwrap()
    })
}

fn assert_judged_alike(sources: impl Iterator<Item = String>) {
    let cases: Vec<_> =
        sources.map(|source| (assemble(&source), source)).map(|(class, source)| (source, class)).collect();
    let mut library = Library::default();
    cases.iter().filter(|(_, class)| library.link(class).is_ok()).for_each(|(_, class)| use_everything(class));
    assert_verdicts_agree(cases);
}

#[test]
fn each_rule_refuses_what_breaks_it() {
    let cases = [
        ("jsr 1; iconst_0; jsr 1; return; 1; astore_1; ret 1", "Inconsistent stack height"),
        ("fconst_0; jsr 1; pop; iconst_0; jsr 1; return; 1; astore_1; ret 1", "Mismatched stack types"),
        ("new; jsr 1; construct; return; 1; astore_1; ret 1", "Bad type on operand stack"),
        ("new; astore_2; jsr 1; return; 1; astore_1; aload_2; ret 1", "Bad local variable type"),
        ("jsr 1; construct; return; 1; astore_1; new; ret 1", "Bad type on operand stack"),
        ("jsr 1; return; 1; astore_1; iload_0; ifeq 2; ret 1; 2; ret 1", "Multiple returns to single jsr"),
        ("jsr 1; goto 2; 1; astore_1; 2; ret 1", "Illegal return from subroutine"),
        ("1; jsr 2; return; 2; astore_1; jsr 2; ret 1", "Recursive call to jsr entry"),
        ("lconst_0; lstore_1; jsr 1; lload_1; return; 1; astore_2; ret 2", "Bad local variable type"),
        // Each use of a local makes the callers share its type.
        (
            "aconst_null; astore_2; jsr 1; new; dup; construct; astore_2; jsr 1; return; 1; astore_1; aload_2; arraylength; pop; ret 1",
            "Bad type on operand stack",
        ),
        ("jsr 1; fconst_0; fstore_2; jsr 1; fload_2; return; 1; astore_1; ret 1", ""),
        ("new; astore_2; jsr 1; aload_2; construct; return; 1; astore_1; ret 1", ""),
        ("new; jsr 1; pop; return; 1; astore_1; ret 1", ""),
        ("jsr 1; jsr 1; 2; jsr 1; return; 1; astore_1; iload_0; ifeq 2; ret 1", "Recursive call to jsr entry"),
        // It calls itself, but from where a path leads that has not entered it.
        ("1; jsr 2; return; 2; astore_1; iload_0; ifeq 1; ret 1", ""),
        ("1; jsr 2; ret 1; 2; astore_1; goto 1", ""),
    ];
    for (source, reason) in cases {
        let verdict = format!("{:?}", Library::default().link(&assemble(source)));
        assert!(verdict.contains(if reason.is_empty() { "Ok(())" } else { reason }), "{source}: {verdict}");
    }
    assert_judged_alike(cases.into_iter().map(|(source, _)| source.to_owned()));
}

/// A main part and two subroutines, which use two locals, call and leave each other, and jump anywhere.
fn tangle(random: &mut fastrand::Rng) -> String {
    const STATEMENTS: [&str; 22] = [
        "jsr 1",
        "jsr 2",
        "jsr 1",
        "jsr 2",
        "iload_0; ifeq ?",
        "iload_0; ifeq ?",
        "goto ?",
        "ret 1",
        "ret 2",
        "return",
        "iconst_0; istore_3",
        "aconst_null; astore_3",
        "lconst_0; lstore_3",
        "lconst_0; lstore_2",
        "new; astore_3",
        "iload_3; pop",
        "aload_3; pop",
        "lload_3; pop2",
        "aload_3; construct",
        "iconst_0",
        "new",
        "pop",
    ];
    let mut statements = |label: u8| {
        let mut chosen: Vec<String> = (0..random.usize(..4))
            .map(|_| STATEMENTS[random.usize(..STATEMENTS.len())].replace('?', &random.u8(3..6).to_string()))
            .collect();
        chosen.insert(random.usize(..=chosen.len()), label.to_string());
        if random.u8(..4) == 0 {
            chosen.insert(random.usize(..=chosen.len()), "try; nop".into());
            chosen.push("catch 6".into());
        }
        chosen.join("; ")
    };
    let [main, first, second, handler] = [3, 4, 5, 7].map(&mut statements);
    format!(
        "iconst_0; istore_3; {main}; jsr 1; return; 1; astore_1; {first}; ret 1; 2; astore_2; {second}; ret 2; 6; pop; {handler}; return"
    )
}

#[test]
fn an_absent_class_goes_unnoticed_where_hotspot_joins_without_it() {
    let object_meets_it = "iload_0; ifeq 2; iconst_0; istore_1; absent; astore_2; jsr 1; return; \
        2; fconst_0; fstore_1; object; astore_2; jsr 1; return; 1; astore_3; ret 3";
    assert_eq!(Library::default().link(&assemble(object_meets_it)), Ok(()));
}

#[test]
fn hundreds_of_finally_blocks_are_inlined() {
    let class = class_with_method(version::JAVA_5, b"(I)V", |_| {
        let mut code = CodeBuilder::new();
        for _ in 0..1000 {
            let ([handler, subroutine, next], start) = (std::array::from_fn(|_| code.label()), code.position());
            let end = code.bytes(&[NOP; 4]).position();
            code.handler(start..end, handler, 0).jump(JSR, subroutine).jump(GOTO, next);
            code.bind(handler).op(ASTORE_1).jump(JSR, subroutine).bytes(&[ALOAD_1, ATHROW]);
            code.bind(subroutine).bytes(&[ASTORE_2, RET, 2]).bind(next);
        }
        code.op(RETURN);
        code.finish(1, 3).unwrap()
    });
    assert_eq!(Library::default().link(&class), Ok(()));
}

#[test]
fn tangles_are_judged_alike() {
    let mut random = fastrand::Rng::with_seed(1);
    assert_judged_alike((0..5000).map(|_| tangle(&mut random)));
}

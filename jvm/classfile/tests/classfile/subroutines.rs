//! Inlining subroutines, on random `try`-`finally` nests compiled as old `javac` compiled them.

use jvm_classfile::Kind::{Int, Ref};
use jvm_classfile::builder::{CodeBuilder, Label};
use jvm_classfile::opcode::*;
use jvm_classfile::{
    ClassFile, Code, Instruction, VerifyFailure, inline_subroutines, instructions, may_unpair_monitors, version,
};

use crate::library::{Library, bodies, class_with_method};
use crate::stock::judge;
use crate::uses::use_everything;
use crate::verifier::assert_verdicts_agree;

const DESCRIPTOR: &[u8] = b"(I)I";
/// The argument, which every statement stirs and every condition tests.
const STATE: u16 = 0;
const DEPTH: u16 = 4;
const MAX_LOCALS: u16 = 256;

/// What a jump out of the current statement passes.
#[derive(Clone, Copy)]
enum Enclosing {
    Finally(Label),
    Loop { again: Label, done: Label },
}

struct Generator {
    code: CodeBuilder,
    random: fastrand::Rng,
    enclosing: Vec<Enclosing>,
    last_local: u16,
}

impl Generator {
    fn block(&mut self, depth: u16) {
        for _ in 0..2 {
            self.code.load(Int, STATE).push_int(31).op(IMUL).push_int(self.random.i16(..)).op(IADD).store(Int, STATE);
            match self.random.u8(..if depth == 0 { 2 } else { 6 }) {
                0 => self.maybe(|generator| _ = generator.code.op(ACONST_NULL).op(ATHROW)),
                1 => self.maybe(Self::jump_out),
                2 => self.repeat(depth),
                3 => self.try_catch(depth),
                _ => self.try_finally(depth),
            }
        }
    }

    fn maybe(&mut self, statement: impl FnOnce(&mut Self)) {
        let (taken, skip) = (self.code.label(), self.code.label());
        self.code.load(Int, STATE).push_int(7).op(IREM);
        if self.random.bool() {
            self.code.jump(IFNE, skip);
        } else {
            self.code.switch(&[(1, taken), (self.random.i32(2..4), skip)], skip);
        }
        self.code.bind(taken);
        statement(self);
        self.code.bind(skip);
    }

    /// `break`, `continue` or `return`.
    fn jump_out(&mut self) {
        for enclosing in self.enclosing.iter().rev() {
            match *enclosing {
                Enclosing::Finally(subroutine) => _ = self.code.jump(JSR, subroutine),
                Enclosing::Loop { again, done } if self.random.bool() => {
                    self.code.jump(GOTO, if self.random.bool() { again } else { done });
                    return;
                }
                Enclosing::Loop { .. } => {}
            }
        }
        self.code.load(Int, STATE).op(IRETURN);
    }

    fn repeat(&mut self, depth: u16) {
        let (counter, again, done) = (self.new_local(), self.code.label(), self.code.label());
        self.code.push_int(3).store(Int, counter).bind(again);
        self.code.bytes(&[IINC, counter as u8, -1i8 as u8]).load(Int, counter).jump(IFEQ, done);
        self.nested(Enclosing::Loop { again, done }, depth);
        self.code.jump(GOTO, again).bind(done);
    }

    fn try_catch(&mut self, depth: u16) {
        let (start, handler, done) = (self.code.position(), self.code.label(), self.code.label());
        self.block(depth - 1);
        let end = self.code.position();
        self.code.handler(start..end, handler, 0).jump(GOTO, done).bind(handler).op(POP).bind(done);
    }

    fn try_finally(&mut self, depth: u16) {
        let (exception, address) = (self.new_local(), self.new_local());
        let [subroutine, handler, done] = [(); 3].map(|()| self.code.label());
        let start = self.code.position();
        self.nested(Enclosing::Finally(subroutine), depth);
        let end = self.code.position();
        self.code.handler(start..end, handler, 0).jump(JSR, subroutine).jump(GOTO, done);
        self.code.bind(handler).store(Ref, exception).jump(JSR, subroutine).load(Ref, exception).op(ATHROW);
        self.code.bind(subroutine).store(Ref, address);
        self.block(depth / 2);
        self.code.bytes(&[RET, address as u8]).bind(done);
    }

    fn new_local(&mut self) -> u16 {
        self.last_local += 1;
        self.last_local
    }

    fn nested(&mut self, enclosing: Enclosing, depth: u16) {
        self.enclosing.push(enclosing);
        self.block(depth - 1);
        self.enclosing.pop();
    }
}

pub fn random_class(seed: u64) -> Vec<u8> {
    let mut generator = Generator {
        code: CodeBuilder::new(),
        random: fastrand::Rng::with_seed(seed),
        enclosing: Vec::new(),
        last_local: STATE,
    };
    generator.try_finally(DEPTH);
    generator.code.load(Int, STATE).op(IRETURN);
    old_class(generator.code)
}

fn old_class(code: CodeBuilder) -> Vec<u8> {
    class_with_method(version::JAVA_5, DESCRIPTOR, |_| code.finish(6, MAX_LOCALS).unwrap())
}

/// Asserts that each class gets HotSpot's verdict, and computes the same once it is inlined.
fn assert_inlining_preserves(originals: &[Vec<u8>]) {
    assert_verdicts_agree(
        originals.iter().enumerate().map(|(case, bytes)| (case.to_string(), bytes.clone())).collect(),
    );
    let mut classes = originals.to_vec();
    for bytes in originals {
        use_everything(bytes);
        let class = ClassFile::parse(bytes).unwrap();
        let (_, code) = bodies(&class).next().unwrap();
        let inlined = inline_subroutines(class.pool(), code).unwrap().unwrap();
        for (bci, instruction) in instructions(Code::parse(&inlined.body).unwrap().bytecode) {
            assert!(!matches!(instruction, Instruction::Jsr(_) | Instruction::Ret(_)));
            if instruction == Instruction::Throw {
                assert_eq!(code.bytecode[usize::from(inlined.origins[bci])], ATHROW);
            }
        }
        classes.push(class_with_method(version::JAVA_5, DESCRIPTOR, |_| inlined.body));
    }
    let results = judge("run", &classes);
    let (before, after) = results.split_at(originals.len());
    assert_eq!(before, after);
    assert!(judge("link", &classes[originals.len()..]).iter().all(|verdict| verdict.starts_with("linked")));
}

#[test]
fn inlined_nests_compute_the_same() {
    assert_inlining_preserves(&(0..100).map(random_class).collect::<Vec<_>>());
}

#[test]
fn unusual_subroutines_compute_the_same() {
    // The return address is moved under a long and back.
    let mut buried = CodeBuilder::new();
    let square = buried.label();
    buried.load(Int, STATE).op(I2L).jump(JSR, square).jump(JSR, square).op(L2I).op(IRETURN);
    buried.bind(square).bytes(&[DUP_X2, POP, DUP2, LMUL, DUP2_X1, POP2, ASTORE_1, RET, 1]);

    // An inner subroutine returns for the outer one.
    let mut skipping = CodeBuilder::new();
    let (outer, inner) = (skipping.label(), skipping.label());
    skipping.jump(JSR, outer).jump(JSR, outer).load(Int, STATE).op(IRETURN);
    skipping.bind(outer).op(ASTORE_1).jump(JSR, inner).op(ICONST_0).op(IRETURN);
    skipping.bind(inner).bytes(&[ASTORE_2, IINC, 0, 5, RET, 1]);

    // The copies are too far apart for short jumps.
    let mut long = CodeBuilder::new();
    let (subroutine, back) = (long.label(), long.label());
    long.jump(JSR, subroutine).jump(JSR, subroutine).jump(JSR, subroutine).load(Int, STATE).op(IRETURN);
    long.bind(subroutine).op(ASTORE_1).load(Int, STATE).jump(IFEQ, back).bytes(&[IINC, 0, 1].repeat(6000));
    long.bind(back).bytes(&[RET, 1]);

    assert_inlining_preserves(&[buried, skipping, long].map(old_class));
}

#[test]
fn monitors_are_paired_through_subroutines() {
    let needs_checks = |subroutine_body: &[u8]| {
        let mut code = CodeBuilder::new();
        let subroutine = code.label();
        code.bytes(&[ACONST_NULL, DUP, MONITORENTER]).jump(JSR, subroutine).bytes(&[ILOAD_0, IRETURN]);
        code.bind(subroutine).op(ASTORE_1).bytes(subroutine_body).bytes(&[RET, 1]);
        let bytes = old_class(code);
        let class = ClassFile::parse(&bytes).unwrap();
        let (_, code) = bodies(&class).next().unwrap();
        may_unpair_monitors(class.pool(), &code)
    };
    let [same, none, another] = [&[MONITOREXIT][..], &[POP], &[POP, ACONST_NULL, MONITOREXIT]].map(needs_checks);
    assert_eq!([same, none, another], [false, true, true]);
}

#[test]
fn runaway_subroutines_are_refused() {
    let reason = |class: Vec<u8>| match Library::default().link(&class) {
        Err(VerifyFailure::Rejected(reason)) => reason,
        other => panic!("{other:?}"),
    };
    let mut recursive = CodeBuilder::new();
    let subroutine = recursive.label();
    recursive
        .jump(JSR, subroutine)
        .bytes(&[ILOAD_0, IRETURN])
        .bind(subroutine)
        .op(ASTORE_1)
        .jump(JSR, subroutine)
        .bytes(&[RET, 1]);
    assert!(reason(old_class(recursive)).starts_with("Recursive call to jsr entry"));

    // Each level calls the next twice, which would make 2^40 copies.
    let mut doubling = CodeBuilder::new();
    for level in 0..40 {
        let next = doubling.label();
        let exit = if level == 0 { [ILOAD_0, IRETURN] } else { [RET, level] };
        doubling.jump(JSR, next).jump(JSR, next).bytes(&exit).bind(next).bytes(&[ASTORE, level + 1]);
    }
    doubling.bytes(&[RET, 40]);
    let class = class_with_method(version::JAVA_5, DESCRIPTOR, |_| doubling.finish(1, 41).unwrap());
    assert!(reason(class).starts_with("Subroutines are too complex"));
}

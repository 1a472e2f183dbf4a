//! Small methods, run and then read.

use iced_x86::{Decoder, DecoderOptions, Formatter, IntelFormatter};
use insta::assert_snapshot;
use jvm_classfile::builder::{ClassBuilder, CodeBuilder};
use jvm_classfile::opcode::*;
use jvm_classfile::{Kind, access};
use jvm_runtime::{Method, Thread};
use shujit_x64::{CodeCache, Service};

use super::bare_vm::{define, with_vm};
use crate::Stitcher;

/// A class with a static int `count`, and the static method `int run(int)` that `write` gives the code of.
fn method(thread: &mut Thread, name: &str, write: impl FnOnce(&mut CodeBuilder, u16)) -> &'static Method {
    let (mut class, mut code) =
        (ClassBuilder::new(access::PUBLIC, name.as_bytes(), b"java/lang/Object"), CodeBuilder::new());
    class.field(access::STATIC, b"count", b"I");
    write(&mut code, class.pool.field(name.as_bytes(), b"count", b"I"));
    class.method(access::STATIC, b"run", b"(I)I", &code.finish(4, 1).unwrap());
    let class = define(thread, &class.finish().unwrap()).unwrap();
    thread.link(class).unwrap();
    &class.methods[0]
}

fn run(thread: &mut Thread, method: &'static Method, argument: i32) -> i32 {
    thread.call(method, &[argument.into()]).unwrap().int()
}

/// The method's code. Addresses outside it, which differ from run to run, are named.
fn listing(stitcher: &Stitcher, method: &'static Method) -> String {
    let blob = CodeCache::get().unwrap().blob_at(stitcher.stitch(method).unwrap().entry()).unwrap();
    let (bytes, start, mut formatter) = (blob.space.read(), blob.space.range().start as u64, IntelFormatter::new());
    formatter.options_mut().set_space_after_operand_separator(true);
    formatter.options_mut().set_branch_leading_zeros(false);
    let line = |instruction: iced_x86::Instruction| {
        let mut text = String::new();
        formatter.format(&instruction, &mut text);
        let mut name = |address: u64, name: &str| text = text.replace(formatter.format_u64(address), name);
        if instruction.is_call_near() {
            let target = instruction.near_branch_target();
            let service = Service::ALL.iter().find(|service| service.address() as u64 == target.wrapping_add(start));
            name(target, &service.map_or("guard".into(), |service| format!("{service:?}")));
        } else if instruction.code() == iced_x86::Code::Test_EAX_imm32 {
            name(instruction.immediate32().into(), "(the guard's distance)");
        } else if instruction.memory_index_scale() == 4 {
            name(instruction.memory_displacement64(), "table");
        }
        name(method.class().fields[0].offset.into(), "count");
        format!("{:3X}h  {text}\n", instruction.ip())
    };
    Decoder::new(64, &bytes, DecoderOptions::NONE).into_iter().map(line).collect()
}

#[test]
fn a_jump_makes_the_transition_to_its_target() {
    with_vm(|thread, stitcher| {
        // The first jump has the result in A. The other path comes with it in B.
        let method = method(thread, "Transition", |code, _| {
            let end = code.label();
            code.load(Kind::Int, 0).load(Kind::Int, 0).jump(IFGE, end);
            code.load(Kind::Int, 0).op(INEG).op(SWAP).op(POP).bind(end).op(IRETURN);
        });
        assert_snapshot!(listing(stitcher, method));
        assert_eq!([-4, 9].map(|argument| run(thread, method, argument)), [4, 9]);
    });
}

#[test]
fn a_switch_reaches_another_state_through_a_trampoline() {
    with_vm(|thread, stitcher| {
        // The loop's head wants its operand in memory, while the switch has it cached.
        let method = method(thread, "Trampoline", |code, _| {
            let (head, end) = (code.label(), code.label());
            code.load(Kind::Int, 0).bind(head).push_int(1).op(IADD).op(DUP);
            code.switch(&[(0, head), (1, head), (2, end), (3, head)], end).bind(end).op(IRETURN);
        });
        assert_snapshot!(listing(stitcher, method));
        assert_eq!([-1, 2, 7].map(|argument| run(thread, method, argument)), [2, 4, 8]);
    });
}

#[test]
fn a_site_patches_itself_on_its_first_run() {
    with_vm(|thread, stitcher| {
        let method = method(thread, "Site", |code, count| {
            code.op_index(GETSTATIC, count).load(Kind::Int, 0).op(IADD).op(DUP).op_index(PUTSTATIC, count).op(IRETURN);
        });
        assert_snapshot!("site_before", listing(stitcher, method));
        assert_eq!([5, 6].map(|argument| run(thread, method, argument)), [5, 11]);
        assert_snapshot!("site_after", listing(stitcher, method));
    });
}

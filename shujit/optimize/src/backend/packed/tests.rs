//! Each encoding, as an independent disassembler reads it.

use iced_x86::{Decoder, DecoderOptions, Formatter, IntelFormatter};
use jvm_classfile::BasicType::{Boolean, Byte, Char, Double, Float, Int, Long, Short};
use jvm_classfile::BinaryOp::*;

use super::*;
use crate::backend::assembler::{Address, Assembler, Rm};
use crate::backend::opcodes::{Immediate, R9, R13, Register};
use crate::ir::Stream;

const REGISTER: Rm<Register> = Rm::Register(11);
const ELEMENT: Rm<Register> = Rm::Memory(Address { base: Some(R13), index: Some(R9), shift: 2, offset: 12 });

fn disassemble(bytes: &[u8]) -> String {
    let (instruction, mut text) = (Decoder::new(64, bytes, DecoderOptions::NONE).decode(), String::new());
    IntelFormatter::new().format(&instruction, &mut text);
    assert_eq!(instruction.len(), bytes.len(), "{text}");
    text
}

fn text(opcode: Opcode, [register, extra]: [Register; 2], rm: Rm<Register>, immediate: Immediate) -> String {
    let mut code = Assembler::new(0);
    code.instruction(opcode, register, extra, rm, immediate);
    disassemble(&code.finish(0))
}

fn stream(stored: BasicType) -> Stream {
    Stream { pointer: 0, offset: 0, stored }
}

/// `names` has an action's mnemonic for each of `lanes`: AVX2's and AVX-512's, with `-` for none, or one for both.
fn check(action: Action, lanes: &[BasicType], names: &str) {
    assert_eq!(lanes.len(), names.split(' ').count());
    for (&lane, names) in lanes.iter().zip(names.split(' ')) {
        let (older, newer) = names.split_once('/').unwrap_or((names, names));
        for (isa, name, widest) in [(Isa::Avx2, older, "ymm"), (Isa::Avx512, newer, "zmm")] {
            assert_eq!(isa.has(action, lane), name != "-", "{action:?} on {lane:?} with {isa:?}");
            let (size, extra, rm) = match action {
                _ if name == "-" => continue,
                Action::Convert(from) => (from.size().max(lane.size()), 0, REGISTER),
                Action::Load(_) | Action::Store(_) => (lane.size(), 0, ELEMENT),
                Action::Combine(_) => (lane.size(), 9, REGISTER),
                _ => (lane.size(), 0, REGISTER),
            };
            let text = text(encode(isa, action, lane, isa.bytes() / size), [2, extra], rm, Immediate::None);
            assert!(text.starts_with(&format!("{name} ")) && text.contains(widest), "{text} is not {name}");
        }
    }
}

#[test]
fn arithmetic() {
    let binary = |op, lanes: &[BasicType], names| check(Action::Combine(Combine::Binary(op)), lanes, names);
    let all = [Byte, Short, Int, Long, Float, Double];
    binary(Add, &all, "vpaddb vpaddw vpaddd vpaddq vaddps vaddpd");
    binary(Sub, &all, "vpsubb vpsubw vpsubd vpsubq vsubps vsubpd");
    binary(Mul, &all, "- vpmullw vpmulld -/vpmullq vmulps vmulpd");
    binary(Div, &all, "- - - - vdivps vdivpd");
    binary(Rem, &all, "- - - - - -");
    binary(And, &[Byte, Int, Long], "vpand/vpandd vpand/vpandd vpand/vpandq");
    binary(Or, &[Byte, Int, Long], "vpor/vpord vpor/vpord vpor/vporq");
    binary(Xor, &[Byte, Int, Long], "vpxor/vpxord vpxor/vpxord vpxor/vpxorq");
    binary(Shl, &all, "- - vpsllvd vpsllvq - -");
    binary(Shr, &all, "- - vpsravd -/vpsravq - -");
    binary(Ushr, &all, "- - vpsrlvd vpsrlvq - -");
    check(Action::Combine(Combine::Min), &all, "- - vpminsd -/vpminsq - -");
    check(Action::Combine(Combine::Max), &all, "- - vpmaxsd -/vpmaxsq - -");
    check(Action::Combine(Combine::Equal), &all, "- - vpcmpeqd/- vpcmpeqq/- - -");
    check(Action::Combine(Combine::Greater), &all, "- - vpcmpgtd/- vpcmpgtq/- - -");
    check(Action::Sqrt, &[Float, Double], "vsqrtps vsqrtpd");
}

#[test]
fn conversions() {
    check(Action::Convert(Int), &[Long, Float, Double], "vpmovsxdq vcvtdq2ps vcvtdq2pd");
    check(Action::Convert(Long), &[Int, Float, Double], "-/vpmovqd -/vcvtqq2ps -/vcvtqq2pd");
    check(Action::Convert(Float), &[Int, Long, Double], "- - vcvtps2pd");
    check(Action::Convert(Double), &[Int, Long, Float], "- - vcvtpd2ps");
}

#[test]
fn moves() {
    check(Action::Broadcast(0), &[Byte, Short, Float, Double], "vpbroadcastb vpbroadcastw vpbroadcastd vpbroadcastq");
    for lane in [Byte, Short, Int, Long, Float, Double] {
        let names = format!("vmovdqu/vmovdqu{}", lane.size() * 8);
        check(Action::Load(stream(lane)), &[lane], &names);
        check(Action::Store(stream(lane)), &[lane], &names);
    }
    for (stored, load, store) in [
        (Boolean, "vpmovzxbd", "-/vpmovdb"),
        (Byte, "vpmovsxbd", "-/vpmovdb"),
        (Char, "vpmovzxwd", "-/vpmovdw"),
        (Short, "vpmovsxwd", "-/vpmovdw"),
    ] {
        check(Action::Load(stream(stored)), &[Int], load);
        check(Action::Store(stream(stored)), &[Int], store);
    }
}

#[test]
fn operands_and_sizes() {
    let plain = |opcode, registers, rm| text(opcode, registers, rm, Immediate::None);
    let load = encode(Isa::Avx512, Action::Load(stream(Int)), Int, 16);
    assert_eq!(plain(load, [14, 0], ELEMENT), "vmovdqu32 zmm14,[r13+r9*4+0Ch]");
    let store = encode(Isa::Avx512, Action::Store(stream(Int)), Int, 8);
    assert_eq!(plain(store, [3, 0], ELEMENT), "vmovdqu32 [r13+r9*4+0Ch],ymm3");
    let add = |isa| encode(isa, Action::Accumulate(Combine::Binary(Add)), Long, 2);
    assert_eq!(plain(add(Isa::Avx512), [15, 9], REGISTER), "vpaddq xmm15,xmm9,xmm11");
    assert_eq!(plain(add(Isa::Avx2), [1, 2], Rm::Register(3)), "vpaddq xmm1,xmm2,xmm3");
    let short = |action, lanes| plain(encode(Isa::Avx512, action, Short, lanes), [3, 0], ELEMENT);
    assert_eq!(short(Action::Load(stream(Char)), 4), "vmovsd xmm3,[r13+r9*4+0Ch]");
    assert_eq!(short(Action::Store(stream(Char)), 2), "vmovss [r13+r9*4+0Ch],xmm3");

    let with_one = |opcode| text(opcode, [12, 0], REGISTER, Immediate::Byte(1));
    assert_eq!(with_one(extract_half(Isa::Avx512, 64)), "vextracti32x8 ymm11,zmm12,1");
    assert_eq!(with_one(extract_half(Isa::Avx512, 32)), "vextracti32x4 xmm11,ymm12,1");
    assert_eq!(with_one(extract_half(Isa::Avx2, 32)), "vextracti128 xmm11,ymm12,1");
    assert_eq!(with_one(VPSHUFD), "vpshufd xmm12,xmm11,1");
    assert_eq!(disassemble(&VZEROUPPER), "vzeroupper");
}

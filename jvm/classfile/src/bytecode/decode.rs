//! From bytes to [`Instruction`]s (JVMS 6.5).

use super::instruction::{BinaryOp, Comparison, Condition, Instruction, InvokeKind, Shuffle, Switch};
use super::opcode::*;
use crate::names::types::{BasicType, Kind};

/// `iload_0` to `iload_3`, and their like.
const SHORT_FORMS: u8 = 4;
/// Arithmetic comes for int, long, float and double; bitwise operations for the first two.
const NUMERIC_KINDS: u8 = 4;
const INTEGRAL_KINDS: u8 = 2;

const ARITHMETIC: [BinaryOp; 5] = [BinaryOp::Add, BinaryOp::Sub, BinaryOp::Mul, BinaryOp::Div, BinaryOp::Rem];
const BITWISE: [BinaryOp; 6] =
    [BinaryOp::Shl, BinaryOp::Shr, BinaryOp::Ushr, BinaryOp::And, BinaryOp::Or, BinaryOp::Xor];
const ELEMENTS: [BasicType; 8] = {
    use BasicType::*;
    [Int, Long, Float, Double, Object, Byte, Char, Short]
};
/// `i2l` to `d2f` come three for each source kind.
const CONVERSIONS: [BasicType; 12] = {
    use BasicType::*;
    [Long, Float, Double, Int, Float, Double, Int, Long, Double, Int, Long, Float]
};

/// Each instruction of verified code, with its bci.
#[inline]
pub fn instructions(bytecode: &[u8]) -> impl Iterator<Item = (usize, Instruction<'_>)> {
    let mut next = 0;
    std::iter::from_fn(move || {
        (next < bytecode.len()).then(|| {
            let (bci, instruction) = (next, Instruction::decode(bytecode, next));
            next = instruction.1;
            (bci, instruction.0)
        })
    })
}

impl<'a> Instruction<'a> {
    /// The instruction at `bci` of verified code, and the bci after it.
    #[inline(always)]
    pub fn decode(bytecode: &'a [u8], bci: usize) -> (Instruction<'a>, usize) {
        Self::try_decode(bytecode, bci).expect("the code was verified")
    }

    /// Like [`Instruction::decode`], but `None` for an illegal or cut-off instruction. Targets are not checked.
    #[inline(always)]
    pub fn try_decode(bytecode: &'a [u8], bci: usize) -> Option<(Instruction<'a>, usize)> {
        use Instruction::*;
        let (&opcode, operands) = bytecode.get(bci..)?.split_first()?;
        let byte = |position: usize| operands.get(position).copied();
        let index = || operands.first_chunk().copied().map(u16::from_be_bytes);
        let near = || index().map(|offset| bci.wrapping_add_signed((offset as i16).into()));
        let far = || operands.first_chunk().map(|&offset| bci.wrapping_add_signed(i32::from_be_bytes(offset) as isize));
        let since = |first: u8| usize::from(opcode - first);
        let grid =
            |first: u8, columns: u8| (usize::from((opcode - first) / columns), usize::from((opcode - first) % columns));
        let (instruction, length) = match opcode {
            NOP => (Nop, 1),
            ACONST_NULL => (PushNull, 1),
            ICONST_M1..=ICONST_5 => (PushInt(i32::from(opcode) - i32::from(ICONST_0)), 1),
            LCONST_0..=LCONST_1 => (PushLong((opcode - LCONST_0).into()), 1),
            FCONST_0..=FCONST_2 => (PushFloat((opcode - FCONST_0).into()), 1),
            DCONST_0..=DCONST_1 => (PushDouble((opcode - DCONST_0).into()), 1),
            BIPUSH => (PushInt((byte(0)? as i8).into()), 2),
            SIPUSH => (PushInt((index()? as i16).into()), 3),
            LDC => (LoadConstant(byte(0)?.into()), 2),
            LDC_W | LDC2_W => (LoadConstant(index()?), 3),
            ILOAD..=ALOAD => (Load(Kind::ALL[since(ILOAD)], byte(0)?.into()), 2),
            ILOAD_0..=ALOAD_3 => {
                let (kind, slot) = grid(ILOAD_0, SHORT_FORMS);
                (Load(Kind::ALL[kind], slot as u16), 1)
            }
            IALOAD..=SALOAD => (ArrayLoad(ELEMENTS[since(IALOAD)]), 1),
            ISTORE..=ASTORE => (Store(Kind::ALL[since(ISTORE)], byte(0)?.into()), 2),
            ISTORE_0..=ASTORE_3 => {
                let (kind, slot) = grid(ISTORE_0, SHORT_FORMS);
                (Store(Kind::ALL[kind], slot as u16), 1)
            }
            IASTORE..=SASTORE => (ArrayStore(ELEMENTS[since(IASTORE)]), 1),
            POP..=SWAP => (Shuffle(self::Shuffle::ALL[since(POP)]), 1),
            IADD..=DREM => {
                let (operation, kind) = grid(IADD, NUMERIC_KINDS);
                (Binary(Kind::ALL[kind], ARITHMETIC[operation]), 1)
            }
            INEG..=DNEG => (Negate(Kind::ALL[since(INEG)]), 1),
            ISHL..=LXOR => {
                let (operation, kind) = grid(ISHL, INTEGRAL_KINDS);
                (Binary(Kind::ALL[kind], BITWISE[operation]), 1)
            }
            IINC => (Increment(byte(0)?.into(), (byte(1)? as i8).into()), 3),
            I2L..=D2F => (Convert(Kind::ALL[grid(I2L, NUMERIC_KINDS - 1).0], CONVERSIONS[since(I2L)]), 1),
            I2B => (Convert(Kind::Int, BasicType::Byte), 1),
            I2C => (Convert(Kind::Int, BasicType::Char), 1),
            I2S => (Convert(Kind::Int, BasicType::Short), 1),
            LCMP => (Compare(Kind::Long, 1), 1),
            FCMPL => (Compare(Kind::Float, -1), 1),
            FCMPG => (Compare(Kind::Float, 1), 1),
            DCMPL => (Compare(Kind::Double, -1), 1),
            DCMPG => (Compare(Kind::Double, 1), 1),
            IFEQ..=IFLE => (If(Condition::Zero(Comparison::ALL[since(IFEQ)]), near()?), 3),
            IF_ICMPEQ..=IF_ICMPLE => (If(Condition::Ints(Comparison::ALL[since(IF_ICMPEQ)]), near()?), 3),
            IF_ACMPEQ => (If(Condition::Same, near()?), 3),
            IF_ACMPNE => (If(Condition::NotSame, near()?), 3),
            IFNULL => (If(Condition::Null, near()?), 3),
            IFNONNULL => (If(Condition::NonNull, near()?), 3),
            GOTO => (Goto(near()?), 3),
            GOTO_W => (Goto(far()?), 5),
            JSR => (Jsr(near()?), 3),
            JSR_W => (Jsr(far()?), 5),
            RET => (Ret(byte(0)?.into()), 2),
            TABLESWITCH | LOOKUPSWITCH => switch(bytecode, bci, opcode == TABLESWITCH)?,
            IRETURN..=ARETURN => (Return(Some(Kind::ALL[since(IRETURN)])), 1),
            RETURN => (Return(None), 1),
            GETSTATIC => (GetStatic(index()?), 3),
            PUTSTATIC => (PutStatic(index()?), 3),
            GETFIELD => (GetField(index()?), 3),
            PUTFIELD => (PutField(index()?), 3),
            INVOKEVIRTUAL => (Invoke(InvokeKind::Virtual, index()?), 3),
            INVOKESPECIAL => (Invoke(InvokeKind::Special, index()?), 3),
            INVOKESTATIC => (Invoke(InvokeKind::Static, index()?), 3),
            INVOKEINTERFACE if byte(3)? == 0 => (Invoke(InvokeKind::Interface, index()?), 5),
            INVOKEDYNAMIC if (byte(2)?, byte(3)?) == (0, 0) => (InvokeDynamic(index()?), 5),
            NEW => (New(index()?), 3),
            NEWARRAY => (NewArray(BasicType::from_array_code(byte(0)?)?), 2),
            ANEWARRAY => (NewObjectArray(index()?), 3),
            MULTIANEWARRAY => (NewMultiArray(index()?, byte(2)?), 4),
            ARRAYLENGTH => (ArrayLength, 1),
            ATHROW => (Throw, 1),
            CHECKCAST => (CheckCast(index()?), 3),
            INSTANCEOF => (InstanceOf(index()?), 3),
            MONITORENTER => (MonitorEnter, 1),
            MONITOREXIT => (MonitorExit, 1),
            WIDE => wide(operands)?,
            _ => return None,
        };
        Some((instruction, bci + length))
    }
}

/// The instruction that `wide` modifies, and the length of both.
fn wide(operands: &[u8]) -> Option<(Instruction<'static>, usize)> {
    let (&[opcode, high, low], rest) = operands.split_first_chunk()?;
    let slot = u16::from_be_bytes([high, low]);
    Some(match opcode {
        ILOAD..=ALOAD => (Instruction::Load(Kind::ALL[usize::from(opcode - ILOAD)], slot), 4),
        ISTORE..=ASTORE => (Instruction::Store(Kind::ALL[usize::from(opcode - ISTORE)], slot), 4),
        RET => (Instruction::Ret(slot), 4),
        IINC => (Instruction::Increment(slot, i16::from_be_bytes(*rest.first_chunk()?)), 6),
        _ => return None,
    })
}

/// The switch at `bci`, and its length.
fn switch(bytecode: &[u8], bci: usize, is_table: bool) -> Option<(Instruction<'_>, usize)> {
    let start = Switch::operands_start(bci);
    let (words, _) = bytecode.get(start..)?.as_chunks();
    let word = |index: usize| words.get(index).copied().map(i32::from_be_bytes).map(i64::from);
    let count = if is_table {
        Switch::TABLE_HEADER + usize::try_from(word(2)? - word(1)?).ok()? + 1
    } else {
        Switch::LOOKUP_HEADER + 2 * usize::try_from(word(1)?).ok()?
    };
    let words = words.get(..count)?;
    Some((Instruction::Switch(Switch { words, bci: bci as u32, is_table }), start - bci + size_of_val(words)))
}

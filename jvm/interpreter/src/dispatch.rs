//! From opcode to meaning.

use jvm_classfile::BinaryOp::{Add, And, Div, Mul, Or, Rem, Shl, Shr, Sub, Ushr, Xor};
use jvm_classfile::Comparison::{Eq, Ge, Gt, Le, Lt, Ne};
use jvm_classfile::Condition::{Ints, NonNull, NotSame, Null, Same, Zero};
use jvm_classfile::Kind::{Double, Float, Int, Long, Ref};
use jvm_classfile::opcode::*;
use jvm_classfile::{BasicType, InvokeKind, Shuffle};
use jvm_runtime::resolve::FieldAccess;
use jvm_runtime::{InterpretedFrame, Thread};

use crate::activation::Engine;
use crate::cursor::Cursor;
use crate::values::{Leave, Step};

/// Runs bytecode as it stands.
pub(crate) struct Reference;

impl Engine for Reference {
    #[inline(always)]
    unsafe fn run(thread: &mut Thread, frame: &InterpretedFrame) -> Leave {
        // SAFETY: the caller's promise.
        unsafe { Cursor::restore(frame) }.run(thread).expect_err("only a guest stops in mid-method")
    }
}

/// Runs the one instruction at the frame's saved place, for another engine, and saves the next place.
///
/// # Safety
/// As for [`Engine::run`].
#[inline(never)]
pub unsafe fn step(thread: &mut Thread, frame: &InterpretedFrame) -> Step {
    // SAFETY: the caller's promise.
    let mut cursor = unsafe { Cursor::restore(frame) };
    cursor.is_guest = true;
    cursor.run(thread)
}

impl Cursor<'_> {
    /// Runs instructions until one leaves the frame, or just one for a guest.
    #[inline(always)]
    fn run(mut self, thread: &mut Thread) -> Step {
        loop {
            match self.u8_at(0) {
                NOP => self.advance(1),
                ACONST_NULL => self.constant(Ref, 0, 1),
                ICONST_M1 => self.constant(Int, -1, 1),
                ICONST_0 => self.constant(Int, 0, 1),
                ICONST_1 => self.constant(Int, 1, 1),
                ICONST_2 => self.constant(Int, 2, 1),
                ICONST_3 => self.constant(Int, 3, 1),
                ICONST_4 => self.constant(Int, 4, 1),
                ICONST_5 => self.constant(Int, 5, 1),
                LCONST_0 => self.constant(Long, 0_i64, 1),
                LCONST_1 => self.constant(Long, 1_i64, 1),
                FCONST_0 => self.constant(Float, 0_f32, 1),
                FCONST_1 => self.constant(Float, 1_f32, 1),
                FCONST_2 => self.constant(Float, 2_f32, 1),
                DCONST_0 => self.constant(Double, 0_f64, 1),
                DCONST_1 => self.constant(Double, 1_f64, 1),
                BIPUSH => self.constant(Int, self.u8_at(1) as i8, 2),
                SIPUSH => self.constant(Int, self.u16_at(1) as i16, 3),
                LDC => self.load_constant(thread, Int, self.u8_at(1).into(), 2)?,
                LDC_W => self.load_constant(thread, Int, self.u16_at(1), 3)?,
                LDC2_W => self.load_constant(thread, Long, self.u16_at(1), 3)?,

                // Moving a value depends only on its width.
                ILOAD | FLOAD | ALOAD => self.load(Int, self.u8_at(1).into(), 2),
                ILOAD_0 | FLOAD_0 | ALOAD_0 => self.load(Int, 0, 1),
                ILOAD_1 | FLOAD_1 | ALOAD_1 => self.load(Int, 1, 1),
                ILOAD_2 | FLOAD_2 | ALOAD_2 => self.load(Int, 2, 1),
                ILOAD_3 | FLOAD_3 | ALOAD_3 => self.load(Int, 3, 1),
                LLOAD | DLOAD => self.load(Long, self.u8_at(1).into(), 2),
                LLOAD_0 | DLOAD_0 => self.load(Long, 0, 1),
                LLOAD_1 | DLOAD_1 => self.load(Long, 1, 1),
                LLOAD_2 | DLOAD_2 => self.load(Long, 2, 1),
                LLOAD_3 | DLOAD_3 => self.load(Long, 3, 1),
                ISTORE | FSTORE | ASTORE => self.store(Int, self.u8_at(1).into(), 2),
                ISTORE_0 | FSTORE_0 | ASTORE_0 => self.store(Int, 0, 1),
                ISTORE_1 | FSTORE_1 | ASTORE_1 => self.store(Int, 1, 1),
                ISTORE_2 | FSTORE_2 | ASTORE_2 => self.store(Int, 2, 1),
                ISTORE_3 | FSTORE_3 | ASTORE_3 => self.store(Int, 3, 1),
                LSTORE | DSTORE => self.store(Long, self.u8_at(1).into(), 2),
                LSTORE_0 | DSTORE_0 => self.store(Long, 0, 1),
                LSTORE_1 | DSTORE_1 => self.store(Long, 1, 1),
                LSTORE_2 | DSTORE_2 => self.store(Long, 2, 1),
                LSTORE_3 | DSTORE_3 => self.store(Long, 3, 1),
                IINC => self.increment(self.u8_at(1).into(), (self.u8_at(2) as i8).into(), 3),
                WIDE => self.wide(),
                POP => self.shuffle(Shuffle::Pop),
                POP2 => self.shuffle(Shuffle::Pop2),
                DUP => self.shuffle(Shuffle::Dup),
                DUP_X1 => self.shuffle(Shuffle::DupX1),
                DUP_X2 => self.shuffle(Shuffle::DupX2),
                DUP2 => self.shuffle(Shuffle::Dup2),
                DUP2_X1 => self.shuffle(Shuffle::Dup2X1),
                DUP2_X2 => self.shuffle(Shuffle::Dup2X2),
                SWAP => self.swap(),

                IADD => self.binary(Int, Add),
                LADD => self.binary(Long, Add),
                FADD => self.binary(Float, Add),
                DADD => self.binary(Double, Add),
                ISUB => self.binary(Int, Sub),
                LSUB => self.binary(Long, Sub),
                FSUB => self.binary(Float, Sub),
                DSUB => self.binary(Double, Sub),
                IMUL => self.binary(Int, Mul),
                LMUL => self.binary(Long, Mul),
                FMUL => self.binary(Float, Mul),
                DMUL => self.binary(Double, Mul),
                IDIV => self.divide(thread, Int, Div)?,
                LDIV => self.divide(thread, Long, Div)?,
                FDIV => self.binary(Float, Div),
                DDIV => self.binary(Double, Div),
                IREM => self.divide(thread, Int, Rem)?,
                LREM => self.divide(thread, Long, Rem)?,
                FREM => self.binary(Float, Rem),
                DREM => self.binary(Double, Rem),
                ISHL => self.binary(Int, Shl),
                LSHL => self.binary(Long, Shl),
                ISHR => self.binary(Int, Shr),
                LSHR => self.binary(Long, Shr),
                IUSHR => self.binary(Int, Ushr),
                LUSHR => self.binary(Long, Ushr),
                IAND => self.binary(Int, And),
                LAND => self.binary(Long, And),
                IOR => self.binary(Int, Or),
                LOR => self.binary(Long, Or),
                IXOR => self.binary(Int, Xor),
                LXOR => self.binary(Long, Xor),
                INEG => self.negate(Int),
                LNEG => self.negate(Long),
                FNEG => self.negate(Float),
                DNEG => self.negate(Double),
                I2L => self.convert(Int, BasicType::Long),
                I2F => self.convert(Int, BasicType::Float),
                I2D => self.convert(Int, BasicType::Double),
                I2B => self.convert(Int, BasicType::Byte),
                I2C => self.convert(Int, BasicType::Char),
                I2S => self.convert(Int, BasicType::Short),
                L2I => self.convert(Long, BasicType::Int),
                L2F => self.convert(Long, BasicType::Float),
                L2D => self.convert(Long, BasicType::Double),
                F2I => self.convert(Float, BasicType::Int),
                F2L => self.convert(Float, BasicType::Long),
                F2D => self.convert(Float, BasicType::Double),
                D2I => self.convert(Double, BasicType::Int),
                D2L => self.convert(Double, BasicType::Long),
                D2F => self.convert(Double, BasicType::Float),
                LCMP => self.compare(Long, 0),
                FCMPL => self.compare(Float, -1),
                FCMPG => self.compare(Float, 1),
                DCMPL => self.compare(Double, -1),
                DCMPG => self.compare(Double, 1),

                IFEQ => self.branch(thread, Zero(Eq))?,
                IFNE => self.branch(thread, Zero(Ne))?,
                IFLT => self.branch(thread, Zero(Lt))?,
                IFGE => self.branch(thread, Zero(Ge))?,
                IFGT => self.branch(thread, Zero(Gt))?,
                IFLE => self.branch(thread, Zero(Le))?,
                IF_ICMPEQ => self.branch(thread, Ints(Eq))?,
                IF_ICMPNE => self.branch(thread, Ints(Ne))?,
                IF_ICMPLT => self.branch(thread, Ints(Lt))?,
                IF_ICMPGE => self.branch(thread, Ints(Ge))?,
                IF_ICMPGT => self.branch(thread, Ints(Gt))?,
                IF_ICMPLE => self.branch(thread, Ints(Le))?,
                IF_ACMPEQ => self.branch(thread, Same)?,
                IF_ACMPNE => self.branch(thread, NotSame)?,
                IFNULL => self.branch(thread, Null)?,
                IFNONNULL => self.branch(thread, NonNull)?,
                GOTO => self.jump(thread, (self.u16_at(1) as i16).into())?,
                GOTO_W => self.jump(thread, self.i32_at(1))?,
                TABLESWITCH => self.table_switch(thread)?,
                LOOKUPSWITCH => self.lookup_switch(thread)?,
                IRETURN => self.finish(Some(Int))?,
                FRETURN | ARETURN => self.finish(Some(Ref))?,
                LRETURN | DRETURN => self.finish(Some(Long))?,
                RETURN => self.finish(None)?,
                ATHROW => self.throw(thread)?,

                IALOAD => self.array_load(thread, BasicType::Int)?,
                LALOAD => self.array_load(thread, BasicType::Long)?,
                FALOAD => self.array_load(thread, BasicType::Float)?,
                DALOAD => self.array_load(thread, BasicType::Double)?,
                AALOAD => self.array_load(thread, BasicType::Object)?,
                BALOAD => self.array_load(thread, BasicType::Byte)?,
                CALOAD => self.array_load(thread, BasicType::Char)?,
                SALOAD => self.array_load(thread, BasicType::Short)?,
                IASTORE => self.array_store(thread, BasicType::Int)?,
                LASTORE => self.array_store(thread, BasicType::Long)?,
                FASTORE => self.array_store(thread, BasicType::Float)?,
                DASTORE => self.array_store(thread, BasicType::Double)?,
                AASTORE => self.array_store(thread, BasicType::Object)?,
                BASTORE => self.array_store(thread, BasicType::Byte)?,
                CASTORE => self.array_store(thread, BasicType::Char)?,
                SASTORE => self.array_store(thread, BasicType::Short)?,
                ARRAYLENGTH => self.array_length(thread)?,
                GETSTATIC => self.access_field(thread, FieldAccess { is_static: true, is_write: false })?,
                PUTSTATIC => self.access_field(thread, FieldAccess { is_static: true, is_write: true })?,
                GETFIELD => self.access_field(thread, FieldAccess { is_static: false, is_write: false })?,
                PUTFIELD => self.access_field(thread, FieldAccess { is_static: false, is_write: true })?,
                INVOKEVIRTUAL => self.invoke(thread, InvokeKind::Virtual)?,
                INVOKESPECIAL => self.invoke(thread, InvokeKind::Special)?,
                INVOKESTATIC => self.invoke(thread, InvokeKind::Static)?,
                INVOKEINTERFACE => self.invoke(thread, InvokeKind::Interface)?,
                INVOKEDYNAMIC => self.invoke_dynamic(thread)?,
                NEW => self.new_instance(thread)?,
                NEWARRAY => self.new_primitive_array(thread)?,
                ANEWARRAY => self.new_object_array(thread)?,
                MULTIANEWARRAY => self.new_multi_array(thread)?,
                CHECKCAST | INSTANCEOF => self.test_class(thread, self.u8_at(0) == CHECKCAST)?,
                MONITORENTER | MONITOREXIT => self.monitor(thread, self.u8_at(0) == MONITORENTER)?,
                // Naming the last byte gives the jump table all 256 entries, and so no range check.
                u8::MAX => unreachable!("impdep2 is reserved"),
                _ => unreachable!("linking leaves no subroutine and no undefined opcode"),
            }
            if self.is_guest {
                self.save();
                return Ok(());
            }
        }
    }
}

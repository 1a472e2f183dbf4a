//! The superinstructions: the pairs of operations that most often run one straight after the other.
//!
//! `docs/register-engine.md` says how they were counted. The first of a pair is never a call.

use jvm_classfile::BasicType;
use jvm_classfile::BinaryOp::*;
use jvm_classfile::Comparison::*;
use jvm_classfile::Kind::{Double, Int, Long};

use crate::operation::Binding::*;
use crate::operation::Function::*;
use crate::operation::Operation::{self, *};
use crate::operation::Right::*;

/// Each operation, with those that may follow it in one dispatch; the most frequent first.
#[rustfmt::skip]
pub(super) const PAIRS: &[(Operation, &[Operation])] = &[
    (GET_INT, &[GET_INT, CALL_DISPATCHED, LOAD_INT, Move, CALL_STATIC, CALL_DIRECT, IF_NE_K, RETURN, ArrayLength,
        IADD_K, Constant, IF_NE, IADD, IF_EQ_K, IF_GE, IF_LT, CheckCast, LOAD_CHAR, IXOR, IF_EQ, PUT_OBJECT, LOAD_BYTE,
        ISUB, STATIC_INT, CallGetter, IF_GT, Library(CheckIndex), GET_BOOLEAN, IAND, STORE_INT]),
    (Move, &[IADD_K, Move, CALL_STATIC, IF_EQ_K, GET_INT, CALL_DISPATCHED, IF_NE_K, Goto, CALL_DIRECT, PUT_INT,
        Constant, IUSHR_K, IF_EQ, IF_LE_K, Library(Minimum), PUT_OBJECT, IAND]),
    (DMUL, &[DADD, CALL_DIRECT, DMUL, DDIV, GET_LONG]),
    (IADD, &[LOAD_LONG, RETURN, IF_LT, GET_INT, IMUL_K, CALL_DIRECT, PUT_INT, LOAD_BYTE, COUNT_LT, Goto, IADD_K]),
    (IADD_K, &[CALL_STATIC, LOAD_INT, LOAD_BYTE, Move, Goto, PUT_INT, CALL_DISPATCHED, IMUL_K, IXOR, ArrayLength, IAND,
        IADD_K, I2C, STATIC_INT, I2B, CALL_DIRECT, STORE_INT, IF_LT, LOAD_CHAR]),
    (GET_LONG, &[DMUL, GET_LONG, DSUB]),
    (IAND_K, &[RETURN, STATIC_INT, CALL_DISPATCHED, IF_NE_K, IF_EQ_K, I2L, ISHL_K, IOR, I2C]),
    (PUT_INT, &[RETURN_K, PUT_INT, GET_INT, Constant, RETURN, Move, LOAD_INT]),
    (Constant, &[STORE_BYTE, IAND_K, CALL_DIRECT, Constant, ISHL, CALL_DISPATCHED, PUT_INT, PUT_BOOLEAN, CALL_STATIC,
        STORE_INT, PUT_OBJECT, GET_INT, Goto, Move, RETURN, IF_GE, Library(RotateLong)]),
    (STORE_LONG, &[COUNT_LT]),
    (DADD, &[STORE_LONG, PUT_LONG, DMUL, Library(SquareRoot)]),
    (LOAD_LONG, &[DMUL, IADD]),
    (LOAD_BYTE, &[IAND_K, I2L, IF_EQ_K, IF_LT_K, IADD]),
    (IF_GE_K, &[RETURN]),
    (STORE_BYTE, &[IADD, COUNT_LT, COUNT_LT_K, Goto, RETURN_K, STATIC_INT]),
    (IF_EQ_K, &[GET_INT, Goto, GET_BYTE, CALL_DISPATCHED, RETURN_K, RETURN, CheckCast, Constant, ArrayLength, IF_NE_K,
        CALL_STATIC]),
    (LOAD_INT, &[TableSwitch, RETURN, LOAD_INT, Constant, STORE_INT, Move, IADD_K, CALL_DIRECT, IF_EQ_K, IF_NE_K,
        GET_INT, Goto]),
    (Construct, &[RETURN_K, PUT_OBJECT]),
    (PUT_LONG, &[GET_LONG, RETURN_K, PUT_LONG]),
    (LSHL_K, &[LOR]),
    (I2L, &[LAND_K, LADD, LXOR, LSHL_K]),
    (STORE_INT, &[Goto, IADD, IADD_K, GET_INT]),
    (PUT_OBJECT, &[PUT_OBJECT, PUT_INT, RETURN_K, GET_INT, Constant]),
    (ArrayLength, &[IF_GE, Move, IF_LT, CALL_STATIC, GET_BYTE, IF_LE]),
    (LAND_K, &[LSHL_K, IADD_K]),
    (LOR, &[IADD_K, RETURN]),
    (I2B, &[STORE_BYTE, RETURN]),
    (I2C, &[RETURN, I2C, STORE_CHAR]),
    (IF_NE_K, &[RETURN_K, GET_INT, New, STATIC_INT, CALL_DISPATCHED]),
    (IXOR, &[RETURN, CALL_STATIC]),
    (STATIC_BOOLEAN, &[IF_NE_K, IF_EQ_K]),
    (ISHR_K, &[LOAD_INT]),
    (ISHL, &[IOR, IAND, LOAD_BYTE]),
    (InstanceOf, &[IF_EQ_K]),
    (IMUL_K, &[IADD_K, IADD, LUSHR, GET_INT]),
    (IF_GE, &[GET_INT, LOAD_INT, IF_LT_K, LMUL_K]),
    (STATIC_INT, &[ISHL, IF_NE, IF_GT, ISHR, RETURN, IF_EQ, LOAD_BYTE, LOAD_INT, IADD_K, IAND, CALL_DISPATCHED,
        CALL_DIRECT, GET_INT]),
    (DSUB, &[GET_LONG, DMUL]),
    (CheckCast, &[GET_INT, Move, RETURN, CALL_STATIC]),
    (IF_NE, &[GET_INT, RETURN_K]),
    (New, &[CALL_DIRECT, Move, Constant, IADD_K, GET_INT, GET_LONG]),
    (GET_BYTE, &[IF_NE_K, I2B, ISHR]),
    (IOR, &[STORE_INT, I2C, I2L]),
    (ISHL_K, &[Move, IADD_K]),
    (GET_BOOLEAN, &[IF_EQ_K, IF_NE_K, IAND_K]),
    (LXOR, &[LMUL_K]),
    (ISUB, &[RETURN, IF_LE_K]),
    (IAND, &[IF_EQ_K, RETURN, LOAD_INT]),
    (IUSHR_K, &[IXOR, IF_NE_K]),
    (L2I, &[I2B]),
    (LUSHR, &[L2I]),
    (LMUL_K, &[COUNT_LT, IADD_K, LOAD_BYTE]),
    (IF_LT_K, &[STATIC_INT, ArrayLength, IF_GT_K]),
    (ISHR, &[I2B, ISUB]),
    (LOAD_CHAR, &[CALL_STATIC]),
    (Library(SquareRoot), &[DMUL]),
    (DDIV, &[GET_LONG]),
    (Negate(Double), &[GET_LONG]),
    (IMUL, &[RETURN]),
    (GET_CHAR, &[I2C, IF_NE]),
    (IF_LE_K, &[IADD_K]),
    (LADD, &[LREM_K, COUNT_LT_K]),
    (LREM_K, &[IADD_K]),
    (Library(RotateLong), &[LMUL_K]),
    (LUSHR_K, &[LXOR]),
    (Library(CheckIndex), &[CALL_DISPATCHED]),
    (COUNT_LT, &[Goto]),
    (IF_GT, &[STATIC_INT, CALL_STATIC]),
    (PUT_BOOLEAN, &[Constant]),
    (IF_EQ, &[IF_EQ_K]),
    (IOR_K, &[IMUL]),
];

macro_rules! short_names {
    ($($name:ident = $operation:expr;)*) => { $(const $name: Operation = $operation;)* };
}

// Mostly after the bytecodes. `_K` has a constant for its last operand, and `INT` covers references that are read.
short_names! {
    CALL_DIRECT = Call(Direct);
    CALL_DISPATCHED = Call(Dispatched);
    CALL_STATIC = Call(Static);
    COUNT_LT = CountBranch(Lt, Register);
    COUNT_LT_K = CountBranch(Lt, Immediate);
    DADD = Binary(Double, Add, Register);
    DDIV = Binary(Double, Div, Register);
    DMUL = Binary(Double, Mul, Register);
    DSUB = Binary(Double, Sub, Register);
    GET_BOOLEAN = GetField(BasicType::Boolean);
    GET_BYTE = GetField(BasicType::Byte);
    GET_CHAR = GetField(BasicType::Char);
    GET_INT = GetField(BasicType::Int);
    GET_LONG = GetField(BasicType::Long);
    I2B = Convert(Int, BasicType::Byte);
    I2C = Convert(Int, BasicType::Char);
    I2L = Convert(Int, BasicType::Long);
    IADD = Binary(Int, Add, Register);
    IADD_K = Binary(Int, Add, Immediate);
    IAND = Binary(Int, And, Register);
    IAND_K = Binary(Int, And, Immediate);
    IF_EQ = Branch(Eq, Register);
    IF_EQ_K = Branch(Eq, Immediate);
    IF_GE = Branch(Ge, Register);
    IF_GE_K = Branch(Ge, Immediate);
    IF_GT = Branch(Gt, Register);
    IF_GT_K = Branch(Gt, Immediate);
    IF_LE = Branch(Le, Register);
    IF_LE_K = Branch(Le, Immediate);
    IF_LT = Branch(Lt, Register);
    IF_LT_K = Branch(Lt, Immediate);
    IF_NE = Branch(Ne, Register);
    IF_NE_K = Branch(Ne, Immediate);
    IMUL = Binary(Int, Mul, Register);
    IMUL_K = Binary(Int, Mul, Immediate);
    IOR = Binary(Int, Or, Register);
    IOR_K = Binary(Int, Or, Immediate);
    ISHL = Binary(Int, Shl, Register);
    ISHL_K = Binary(Int, Shl, Immediate);
    ISHR = Binary(Int, Shr, Register);
    ISHR_K = Binary(Int, Shr, Immediate);
    ISUB = Binary(Int, Sub, Register);
    IUSHR_K = Binary(Int, Ushr, Immediate);
    IXOR = Binary(Int, Xor, Register);
    L2I = Convert(Long, BasicType::Int);
    LADD = Binary(Long, Add, Register);
    LAND_K = Binary(Long, And, Immediate);
    LMUL_K = Binary(Long, Mul, Immediate);
    LOAD_BYTE = ArrayLoad(BasicType::Byte);
    LOAD_CHAR = ArrayLoad(BasicType::Char);
    LOAD_INT = ArrayLoad(BasicType::Int);
    LOAD_LONG = ArrayLoad(BasicType::Long);
    LOR = Binary(Long, Or, Register);
    LREM_K = Binary(Long, Rem, Immediate);
    LSHL_K = Binary(Long, Shl, Immediate);
    LUSHR = Binary(Long, Ushr, Register);
    LUSHR_K = Binary(Long, Ushr, Immediate);
    LXOR = Binary(Long, Xor, Register);
    PUT_BOOLEAN = PutField(BasicType::Boolean);
    PUT_INT = PutField(BasicType::Int);
    PUT_LONG = PutField(BasicType::Long);
    PUT_OBJECT = PutField(BasicType::Object);
    RETURN = Return(Register);
    RETURN_K = Return(Immediate);
    STATIC_BOOLEAN = GetStatic(BasicType::Boolean);
    STATIC_INT = GetStatic(BasicType::Int);
    STORE_BYTE = ArrayStore(BasicType::Byte);
    STORE_CHAR = ArrayStore(BasicType::Char);
    STORE_INT = ArrayStore(BasicType::Int);
    STORE_LONG = ArrayStore(BasicType::Long);
}

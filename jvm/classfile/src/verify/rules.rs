//! The type rule of each instruction (JVMS 4.10.1.9), which checking and inference share.

use super::frame::Frame;
use super::hierarchy::{Hierarchy, Verified, VerifyFailure};
use super::subtyping::{OBJECT, THROWABLE, Types};
use super::types::{Element, Reference, Type};
use crate::bytecode::instruction::Instruction;
use crate::class::code::Code;
use crate::class::error::CodeError;
use crate::class::file::{ClassFile, Member};
use crate::class::{access, tag};
use crate::names::known;
use crate::names::types::{BasicType, Kind};

pub const BAD_OPERAND: &str = "Bad type on operand stack";

/// The rules, as they apply in one method.
pub struct Rules<'m, 'a, H: Hierarchy> {
    pub class: &'a ClassFile<'a>,
    pub types: &'m mut Types<'a, H>,
    pub method: &'a Member<'a>,
    pub code: Code<'m>,
    /// The instruction being checked, for messages.
    pub bci: usize,
}

impl<H: Hierarchy> Rules<'_, '_, H> {
    /// Makes `frame` the one in which the method starts.
    pub fn enter(&mut self, frame: &mut Frame) {
        let pool = self.types.pool;
        frame.clear_stack();
        frame.locals.clear();
        frame.this_is_uninitialized = pool.utf8(self.method.name) == known::CONSTRUCTOR && self.types.current != OBJECT;
        if self.method.access & access::STATIC == 0 {
            frame.store(0, if frame.this_is_uninitialized { Type::UninitializedThis } else { self.types.current });
        }
        for position in self.types.signature(self.method.descriptor).parameters {
            frame.store(frame.locals.len(), self.types.parameter(position));
        }
    }

    /// Checks that `instruction` suits `frame`, and turns that into the frame after it.
    #[inline]
    pub fn execute(&mut self, frame: &mut Frame, instruction: Instruction<'_>) -> Verified<(), H> {
        if let Some(result) = self.consume_operands(frame, instruction)? {
            frame.push(result);
        }
        self.check_stack_size(frame)
    }

    /// Checks that the operands fit.
    #[inline]
    pub fn check_stack_size(&self, frame: &Frame) -> Verified<(), H> {
        ensure(frame.stack_slots() <= self.code.max_stack.into(), "Operand stack overflow")
    }

    /// Pops a value that must be assignable to `expected`, and returns its own type.
    #[inline]
    pub fn pop(&mut self, frame: &mut Frame, expected: Type) -> Verified<Type, H> {
        let actual = frame.pop()?;
        self.check_assignable(actual, expected, BAD_OPERAND).map(|()| actual)
    }

    /// Rejects the method for `reason` unless `actual` is assignable to `expected`.
    #[inline]
    pub fn check_assignable(&mut self, actual: Type, expected: Type, reason: &str) -> Verified<(), H> {
        if self.types.is_assignable(actual, expected)? { Ok(()) } else { Err(self.mismatch(actual, expected, reason)) }
    }

    /// Rejects the method for what an earlier pass found.
    pub fn reject(&mut self, error: CodeError) -> VerifyFailure<H::Error> {
        self.bci = error.bci;
        error.reason.into()
    }

    #[cold]
    fn mismatch(&self, actual: Type, expected: Type, reason: &str) -> VerifyFailure<H::Error> {
        let (actual, expected) = (self.types.describe(actual), self.types.describe(expected));
        VerifyFailure::Rejected(format!("{reason}: {actual} is not assignable to {expected}"))
    }

    /// Does all of an instruction but push its result.
    #[inline]
    fn consume_operands(&mut self, frame: &mut Frame, instruction: Instruction<'_>) -> Verified<Option<Type>, H> {
        use Instruction::*;
        let nothing = |()| None;
        Ok(Some(match instruction {
            Nop | Goto(_) => return Ok(None),
            PushNull => Type::Null,
            PushInt(_) => Type::INT,
            PushLong(_) => Type::Primitive(Kind::Long),
            PushFloat(_) => Type::Primitive(Kind::Float),
            PushDouble(_) => Type::Primitive(Kind::Double),
            LoadConstant(index) => self.constant_type(index),
            Load(kind, slot) => load(frame, kind, slot)?,
            Increment(slot, _) => return Ok(load(frame, Kind::Int, slot).map(|_| None)?),
            Store(kind, slot) => {
                let value = frame.pop()?;
                frame.store(slot.into(), value);
                let stores_address = matches!((kind, value), (Kind::Ref, Type::ReturnAddress(_)));
                return ensure(value.kind() == Some(kind) || stores_address, BAD_OPERAND).map(nothing);
            }
            ArrayLoad(element) => pop_element(frame, element)?,
            ArrayStore(element) => {
                // Whether a reference suits the array is checked when it is stored.
                self.pop(frame, element.kind().filter(|&kind| kind != Kind::Ref).map_or(OBJECT, Type::Primitive))?;
                return Ok(pop_element(frame, element).map(|_| None)?);
            }
            Shuffle(shuffle) => return Ok(frame.shuffle(shuffle).map(nothing)?),
            Binary(kind, operation) => {
                pop_kind(frame, if operation.is_shift() { Kind::Int } else { kind }, 1)?;
                pop_kind(frame, kind, 1).map(|()| Type::Primitive(kind))?
            }
            Negate(kind) => pop_kind(frame, kind, 1).map(|()| Type::Primitive(kind))?,
            Convert(from, to) => return Ok(pop_kind(frame, from, 1).map(|()| to.kind().map(Type::Primitive))?),
            Compare(kind, _) => pop_kind(frame, kind, 2).map(|()| Type::INT)?,
            If(condition, _) => {
                let (kind, count) = condition.operands();
                return Ok(pop_kind(frame, kind, count).map(nothing)?);
            }
            Switch(_) => return Ok(pop_kind(frame, Kind::Int, 1).map(nothing)?),
            MonitorEnter | MonitorExit => return Ok(pop_kind(frame, Kind::Ref, 1).map(nothing)?),
            // Where they are allowed, `subroutines.rs` has their rules.
            Jsr(_) | Ret(_) => return Err("Illegal use of jsr or ret".into()),
            Return(kind) => return self.check_return(frame, kind).map(nothing),
            Throw => return self.pop(frame, THROWABLE).map(|_| None),
            GetStatic(index) => self.field_type(index),
            PutStatic(index) => return self.pop_field_value(frame, index).map(nothing),
            GetField(index) => self.pop_field_owner(frame, index).map(|()| self.field_type(index))?,
            PutField(index) => return self.put_field(frame, index).map(nothing),
            Invoke(kind, index) => return self.invoke(frame, kind, index),
            InvokeDynamic(index) => return self.pop_arguments(frame, index),
            New(_) => {
                // An object left over from an earlier run of this instruction must not pass for the new one.
                let object = Type::Uninitialized(self.bci as u16);
                ensure(!frame.stack().contains(&object), "Uninitialized object exists on backward branch")?;
                frame.replace(object, Type::Top);
                object
            }
            NewArray(element) => {
                pop_kind(frame, Kind::Int, 1)?;
                Type::Reference(Reference { dimensions: 1, element: Element::Primitive(element) })
            }
            NewObjectArray(index) => {
                pop_kind(frame, Kind::Int, 1)?;
                let Type::Reference(element) = self.types.constant(index) else {
                    unreachable!("a class is a reference")
                };
                Type::Reference(Reference { dimensions: element.dimensions + 1, ..element })
            }
            NewMultiArray(index, lengths) => {
                pop_kind(frame, Kind::Int, lengths.into()).map(|()| self.types.constant(index))?
            }
            ArrayLength => match frame.pop()? {
                Type::Null | Type::Reference(Reference { dimensions: 1.., .. }) => Type::INT,
                _ => return Err(BAD_OPERAND.into()),
            },
            CheckCast(index) => self.pop(frame, OBJECT).map(|_| self.types.constant(index))?,
            InstanceOf(_) => self.pop(frame, OBJECT).map(|_| Type::INT)?,
        }))
    }

    fn constant_type(&mut self, index: u16) -> Type {
        let pool = self.types.pool;
        match pool.tag(index) {
            tag::STRING => self.types.named(known::STRING),
            tag::CLASS => self.types.named(known::CLASS),
            tag::METHOD_HANDLE => self.types.named(known::METHOD_HANDLE),
            tag::METHOD_TYPE => self.types.named(known::METHOD_TYPE),
            tag::DYNAMIC => self.field_type(index),
            _ => pool.loadable_kind(index).map_or(Type::Top, Type::Primitive),
        }
    }

    fn check_return(&mut self, frame: &mut Frame, kind: Option<Kind>) -> Verified<(), H> {
        let result = self.types.signature(self.method.descriptor).result;
        ensure(kind == result.and_then(Type::kind), "Wrong return type in function")?;
        ensure(!frame.this_is_uninitialized, "Constructor must call super() or this() before return")?;
        result.map_or(Ok(()), |expected| self.check_assignable(frame.pop()?, expected, "Bad return type"))
    }
}

/// Rejects the method for `reason` unless `condition` holds.
#[inline]
pub fn ensure<E>(condition: bool, reason: &'static str) -> Result<(), VerifyFailure<E>> {
    if condition { Ok(()) } else { Err(reason.into()) }
}

#[inline]
fn load(frame: &Frame, kind: Kind, slot: u16) -> Result<Type, &'static str> {
    Some(frame.local(slot.into())).filter(|value| value.kind() == Some(kind)).ok_or("Bad local variable type")
}

/// Pops `count` values of `kind`. References may be uninitialised.
#[inline]
fn pop_kind(frame: &mut Frame, kind: Kind, count: usize) -> Result<(), &'static str> {
    (0..count).try_for_each(|_| if frame.pop()?.kind() == Some(kind) { Ok(()) } else { Err(BAD_OPERAND) })
}

/// Pops an index and an array of `expected`, and returns the type of its elements.
fn pop_element(frame: &mut Frame, expected: BasicType) -> Result<Type, &'static str> {
    pop_kind(frame, Kind::Int, 1)?;
    let primitive = || expected.kind().map(Type::Primitive);
    let element = match (frame.pop()?, expected) {
        (Type::Null, BasicType::Object) => Some(Type::Null),
        (Type::Null, _) => primitive(),
        (Type::Reference(array), BasicType::Object) if array.reference_depth() > 0 => {
            Some(Type::Reference(Reference { dimensions: array.dimensions - 1, ..array }))
        }
        (Type::Reference(Reference { dimensions: 1, element: Element::Primitive(actual) }), _)
            if actual == expected || (actual, expected) == (BasicType::Boolean, BasicType::Byte) =>
        {
            primitive()
        }
        _ => None,
    };
    element.ok_or(BAD_OPERAND)
}

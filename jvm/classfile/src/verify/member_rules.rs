//! The type rules of field accesses and calls, with object initialisation and protected access (JVMS 4.10.1.8).

use super::frame::Frame;
use super::hierarchy::{Hierarchy, Verified};
use super::rules::{BAD_OPERAND, Rules, ensure};
use super::subtyping::OBJECT;
use super::types::{Reference, Type};
use crate::bytecode::instruction::{Instruction, InvokeKind};
use crate::class::pool::MemberRef;
use crate::names::known;

impl<H: Hierarchy> Rules<'_, '_, H> {
    /// The type of a field or dynamic constant.
    pub fn field_type(&mut self, index: u16) -> Type {
        self.types.described(self.types.pool.descriptor(index))
    }

    /// Pops a value for a field.
    pub fn pop_field_value(&mut self, frame: &mut Frame, index: u16) -> Verified<(), H> {
        let expected = self.field_type(index);
        self.pop(frame, expected).map(drop)
    }

    /// Pops the object whose field is accessed.
    pub fn pop_field_owner(&mut self, frame: &mut Frame, index: u16) -> Verified<(), H> {
        let field = self.types.pool.member(index);
        let class = self.types.constant(field.class);
        let owner = self.pop(frame, class)?;
        self.check_protected(field, owner)
    }

    /// `putfield`, with which a constructor may set its own class's fields before it calls another.
    pub fn put_field(&mut self, frame: &mut Frame, index: u16) -> Verified<(), H> {
        self.pop_field_value(frame, index)?;
        if frame.stack().last() == Some(&Type::UninitializedThis) {
            let pool = self.types.pool;
            let field = pool.member(index);
            let mut declared = self.class.fields.iter().map(|own| (pool.utf8(own.name), pool.utf8(own.descriptor)));
            if self.types.constant(field.class) == self.types.current
                && declared.any(|own| own == (field.name, field.descriptor))
            {
                return self.pop(frame, Type::UninitializedThis).map(drop);
            }
        }
        self.pop_field_owner(frame, index)
    }

    /// Pops the arguments of a method or call site, and returns the type of its result.
    pub fn pop_arguments(&mut self, frame: &mut Frame, index: u16) -> Verified<Option<Type>, H> {
        let signature = self.types.signature(self.types.pool.descriptor_index(index));
        for position in signature.parameters.rev() {
            self.pop(frame, self.types.parameter(position))?;
        }
        Ok(signature.result)
    }

    /// Pops the arguments and receiver of a call, and returns the type of its result.
    pub fn invoke(&mut self, frame: &mut Frame, kind: InvokeKind, index: u16) -> Verified<Option<Type>, H> {
        let method = self.types.pool.member(index);
        let result = self.pop_arguments(frame, index)?;
        match kind {
            InvokeKind::Static => {}
            InvokeKind::Special if method.name == known::CONSTRUCTOR => self.construct(frame, method)?,
            InvokeKind::Special => {
                self.check_special_class(method)?;
                self.pop(frame, self.types.current)?;
            }
            InvokeKind::Virtual | InvokeKind::Interface => {
                let class = self.types.constant(method.class);
                let receiver = self.pop(frame, class)?;
                // Arrays make `Object.clone` public.
                let is_array = matches!(receiver, Type::Reference(Reference { dimensions: 1.., .. }));
                if kind == InvokeKind::Virtual && !(is_array && class == OBJECT && method.name == b"clone") {
                    self.check_protected(method, receiver)?;
                }
            }
        }
        Ok(result)
    }

    /// `invokespecial` can name only the current class, a superclass or a direct superinterface.
    pub fn check_special_class(&mut self, method: MemberRef<'_>) -> Verified<(), H> {
        let class = self.types.constant(method.class);
        let direct =
            [self.class.this_class, self.class.super_class].into_iter().chain(self.class.interfaces.iter().copied());
        if direct.filter(|&index| index != 0).any(|index| self.types.constant(index) == class) {
            return Ok(());
        }
        self.check_assignable(self.types.current, class, "Bad invokespecial instruction")?;
        ensure(
            !method.is_interface,
            "Bad invokespecial instruction: interface method reference is in an indirect superinterface",
        )
    }

    fn construct(&mut self, frame: &mut Frame, constructor: MemberRef<'_>) -> Verified<(), H> {
        const WRONG_CLASS: &str = "Call to wrong <init> method";
        let class = self.types.constant(constructor.class);
        let object = frame.pop()?;
        match object {
            Type::UninitializedThis => {
                let is_super = self.class.super_name() == Some(self.types.pool.class_name(constructor.class));
                ensure(is_super || class == self.types.current, WRONG_CLASS)?;
                frame.this_is_uninitialized = false;
                frame.replace(object, self.types.current);
            }
            Type::Uninitialized(bci) => {
                let (creation, _) = Instruction::decode(self.code.bytecode, bci.into());
                ensure(
                    matches!(creation, Instruction::New(index) if self.types.constant(index) == class),
                    WRONG_CLASS,
                )?;
                self.check_protected(constructor, class)?;
                frame.replace(object, class);
            }
            _ => return Err(BAD_OPERAND.into()),
        }
        Ok(())
    }

    /// A protected member of a superclass in another package is for instances of the current class only.
    fn check_protected(&mut self, member: MemberRef<'_>, object: Type) -> Verified<(), H> {
        const REASON: &str = "Bad access to protected data";
        if object == self.types.current {
            return Ok(());
        }
        let Some(ancestor) = self.types.ancestor_named(self.types.pool.class_name(member.class)) else { return Ok(()) };
        let is_method = member.descriptor.starts_with(b"(");
        if !self.types.hierarchy.is_protected_elsewhere(ancestor, member.name, member.descriptor, is_method) {
            return Ok(());
        }
        // Here a plain `Object` does not pass for an interface.
        ensure(object != OBJECT, REASON)?;
        self.check_assignable(object, self.types.current, REASON)
    }
}

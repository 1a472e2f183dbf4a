//! The constant pool (JVMS 4.4), and the references into it.

use super::checked::Checked;
use crate::class::error::{FormatError, require};
use crate::class::pool::{Constant, ConstantPool};
use crate::class::{reference_kind, tag, version};
use crate::names::known::{CLASS_INITIALIZER, CONSTRUCTOR};
use crate::names::{descriptor, legal, mutf8};

/// A use that text must be fit for.
#[derive(Clone, Copy)]
pub enum Role {
    ClassName,
    FieldName,
    MethodName,
    FieldDescriptor,
    MethodDescriptor,
}

/// A pool whose entries are sound.
pub struct Constants<'a> {
    pub pool: ConstantPool<'a>,
    /// For each entry, a bit for each [`Role`] that it is known to fit, so that long text is read once.
    roles: Vec<u8>,
    /// How many bootstrap methods the entries rely on.
    pub bootstraps_needed: usize,
}

impl<'a> Constants<'a> {
    /// Checks every entry.
    pub fn check(pool: ConstantPool<'a>) -> Checked<Constants<'a>> {
        let mut constants = Constants { pool, roles: vec![0; pool.len()], bootstraps_needed: 0 };
        for index in 1..pool.len() as u16 {
            constants.check_entry(index)?;
        }
        Ok(constants)
    }

    /// Whether the class is at least as new as `major`.
    pub fn since(&self, major: u16) -> bool {
        self.pool.major_version() >= major
    }

    /// Checks that `index`, which is used for `purpose`, names an entry with the `expected` tag.
    #[inline]
    pub fn expect(&self, index: u16, expected: u8, purpose: &str) -> Checked {
        require!(self.pool.tag(index) == expected, "Invalid constant pool index {index} for {purpose}");
        Ok(())
    }

    /// Like [`Constants::expect`], where 0 stands for nothing.
    pub fn expect_optional(&self, index: u16, expected: u8, purpose: &str) -> Checked {
        if index == 0 { Ok(()) } else { self.expect(index, expected, purpose) }
    }

    /// The name of the class, not an array, that `index` must name.
    pub fn class(&self, index: u16, purpose: &str) -> Checked<&'a [u8]> {
        self.expect(index, tag::CLASS, purpose)?;
        let name = self.pool.class_name(index);
        require!(!name.starts_with(b"["), "Bad {purpose} name");
        Ok(name)
    }

    /// The text that `index` must name, and which must fit `role`.
    #[inline]
    pub fn text(&mut self, index: u16, role: Role) -> Checked<&'a [u8]> {
        let (is_legal, purpose): (fn(&[u8]) -> bool, _) = match role {
            Role::ClassName => (legal::is_class_name, "class name"),
            Role::FieldName => (legal::is_field_name, "field name"),
            Role::MethodName => (legal::is_method_name, "method name"),
            Role::FieldDescriptor => (legal::is_field_descriptor, "field signature"),
            Role::MethodDescriptor => (legal::is_method_descriptor, "method signature"),
        };
        self.expect(index, tag::UTF8, purpose)?;
        let (text, known, bit) = (self.pool.utf8(index), &mut self.roles[usize::from(index)], 1 << role as u8);
        require!(*known & bit != 0 || is_legal(text), "Illegal {purpose} \"{}\"", mutf8::to_string(text));
        *known |= bit;
        Ok(text)
    }

    /// The name and descriptor of a field or local variable.
    pub fn field(&mut self, name: u16, descriptor: u16) -> Checked<(&'a [u8], &'a [u8])> {
        Ok((self.text(name, Role::FieldName)?, self.text(descriptor, Role::FieldDescriptor)?))
    }

    /// The name and descriptor of a method.
    pub fn method(&mut self, name: u16, descriptor: u16) -> Checked<(&'a [u8], &'a [u8])> {
        let (name, descriptor) = (self.text(name, Role::MethodName)?, self.text(descriptor, Role::MethodDescriptor)?);
        let fits = match name {
            CLASS_INITIALIZER if self.since(version::JAVA_7) => descriptor == b"()V",
            CLASS_INITIALIZER | CONSTRUCTOR => descriptor::return_type(descriptor) == b"V",
            _ => true,
        };
        require!(
            fits,
            "Method \"{}\" has illegal signature \"{}\"",
            mutf8::to_string(name),
            mutf8::to_string(descriptor)
        );
        Ok((name, descriptor))
    }

    fn check_entry(&mut self, index: u16) -> Checked {
        let (pool, entry_tag) = (self.pool, self.pool.tag(index));
        let introduced = match entry_tag {
            tag::METHOD_HANDLE | tag::METHOD_TYPE | tag::INVOKE_DYNAMIC => version::JAVA_7,
            tag::DYNAMIC => version::JAVA_11,
            _ => 0,
        };
        require!(self.since(introduced), "Class file version does not support constant tag {entry_tag}");
        match entry_tag {
            tag::UTF8 => {
                let is_valid = mutf8::is_valid(pool.utf8(index), !self.since(version::JAVA_1_4));
                require!(is_valid, "Illegal UTF8 string in constant pool");
            }
            tag::CLASS => _ = self.text(pool.operand(index, 0), Role::ClassName)?,
            tag::METHOD_TYPE => _ = self.text(pool.operand(index, 0), Role::MethodDescriptor)?,
            tag::STRING => self.expect(pool.operand(index, 0), tag::UTF8, "string")?,
            tag::NAME_AND_TYPE => {
                let is_method = pool.get_utf8(pool.operand(index, 1)).is_some_and(|text| text.starts_with(b"("));
                self.name_and_type(index, is_method)?;
            }
            tag::FIELD | tag::METHOD | tag::INTERFACE_METHOD => {
                self.expect(pool.operand(index, 0), tag::CLASS, "class of a member")?;
                let name = self.name_and_type(pool.operand(index, 1), entry_tag != tag::FIELD)?;
                require!(
                    entry_tag != tag::METHOD || name != CLASS_INITIALIZER,
                    "Bad method name at constant pool index {index}"
                );
            }
            tag::DYNAMIC | tag::INVOKE_DYNAMIC => {
                self.name_and_type(pool.operand(index, 1), entry_tag == tag::INVOKE_DYNAMIC)?;
                self.bootstraps_needed = self.bootstraps_needed.max(usize::from(pool.operand(index, 0)) + 1);
            }
            tag::METHOD_HANDLE => {
                require!(self.is_sound_handle(index), "Bad method handle at constant pool index {index}");
            }
            tag::MODULE | tag::PACKAGE => {
                return Err(FormatError::new(format_args!("Unknown constant tag {entry_tag}")));
            }
            _ => {}
        }
        Ok(())
    }

    /// Checks a NameAndType entry, and returns the name.
    fn name_and_type(&mut self, index: u16, is_method: bool) -> Checked<&'a [u8]> {
        self.expect(index, tag::NAME_AND_TYPE, "name and type")?;
        let (name, descriptor) = (self.pool.operand(index, 0), self.pool.operand(index, 1));
        Ok(if is_method { self.method(name, descriptor)?.0 } else { self.field(name, descriptor)?.0 })
    }

    fn is_sound_handle(&self, index: u16) -> bool {
        use reference_kind::*;
        let Some(Constant::MethodHandle { kind, reference }) = self.pool.get(index) else { return false };
        match (kind, self.pool.get(reference)) {
            (GET_FIELD..=PUT_STATIC, Some(Constant::Field(_))) => true,
            (INVOKE_VIRTUAL..=NEW_INVOKE_SPECIAL, Some(Constant::Method(method))) => {
                (method.name == CONSTRUCTOR) == (kind == NEW_INVOKE_SPECIAL)
            }
            (INVOKE_STATIC | INVOKE_SPECIAL | INVOKE_INTERFACE, Some(Constant::InterfaceMethod(method))) => {
                !method.name.starts_with(b"<") && (kind == INVOKE_INTERFACE || self.since(version::JAVA_8))
            }
            _ => false,
        }
    }
}

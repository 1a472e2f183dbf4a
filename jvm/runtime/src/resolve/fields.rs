//! Resolving the four field instructions.

use jvm_classfile::opcode::{ALOAD_0, ARETURN, GETFIELD, IRETURN};
use jvm_classfile::{descriptor, mutf8, version};

use super::access::access_word;
use super::entries::Tag;
use crate::exceptions::{ILLEGAL_ACCESS, INCOMPATIBLE_CLASS_CHANGE, NO_SUCH_FIELD};
use crate::meta::{Class, Field, Method};
use crate::object::{Result, Thrown};
use crate::threads::Thread;
use crate::vm::vm;

/// What an instruction does with its field.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct FieldAccess {
    /// `getstatic` or `putstatic`.
    pub is_static: bool,
    /// `putfield` or `putstatic`.
    pub is_write: bool,
}

impl Method {
    /// The field of an instruction in this method, if it is resolved and allows `access`.
    #[inline(always)]
    pub fn resolved_field(&self, index: u16, access: FieldAccess) -> Option<&'static Field> {
        // SAFETY: verified code names a field constant here.
        let field = unsafe { self.class().entry::<Field>(index, Tag::Plain) }?;
        (field.is_static() == access.is_static && !(access.is_write && field.is_final() && !self.may_assign(field)))
            .then_some(field)
    }

    /// The field that its bytecode does nothing but return, if that is resolved.
    pub fn returned_field(&self) -> Option<&'static Field> {
        let &[ALOAD_0, GETFIELD, high, low, IRETURN..=ARETURN] = self.bytecode() else { return None };
        let access = FieldAccess { is_static: false, is_write: false };
        let field = self.resolved_field(u16::from_be_bytes([high, low]), access)?;
        (field.basic_type == self.result && !self.is_static() && self.argument_slots == 1).then_some(field)
    }

    /// Only its own class may write a final field, and since Java 9 only in an initialiser.
    #[inline]
    fn may_assign(&self, field: &Field) -> bool {
        field.class() == self.class() && (self.class().version.0 < version::JAVA_9 || self.is_initializer_for(field))
    }

    #[inline]
    fn is_initializer_for(&self, field: &Field) -> bool {
        self.name().starts_with(b"<") && self.is_static() == field.is_static()
    }
}

impl Thread {
    /// Resolves the field of an instruction in `method`. For a static one, the caller then initialises its class.
    #[inline(never)]
    pub fn resolve_field(
        &mut self,
        method: &'static Method,
        index: u16,
        access: FieldAccess,
    ) -> Result<&'static Field> {
        let field = self.resolve_field_constant(method.class(), index)?;
        method.resolved_field(index, access).ok_or_else(|| self.throw_misuse(method, field, access))
    }

    /// Resolves the `Fieldref` constant `index` of `user`.
    fn resolve_field_constant(&mut self, user: &'static Class, index: u16) -> Result<&'static Field> {
        let resolve = |thread: &mut Thread| {
            let member = user.pool().member(index);
            let named = thread.resolve_class(user, member.class)?;
            user.publish(index, Tag::Plain, thread.look_up_field(Some(user), named, member.name, member.descriptor)?);
            Ok(())
        };
        // SAFETY: the constant is a field's.
        self.resolve_once(user, index, || unsafe { user.entry(index, Tag::Plain) }, resolve)
    }

    /// Finds a field through the class `named`, and checks that `user`, if there is one, may use it.
    pub fn look_up_field(
        &mut self,
        user: Option<&'static Class>,
        named: &'static Class,
        name: &[u8],
        signature: &[u8],
    ) -> Result<&'static Field> {
        /// From this release on, the message names the class and the type too.
        const LONGER_MESSAGE: u16 = 21;
        let text = || mutf8::to_string(name);
        let Some(field) = named.find_field(name, signature) else {
            let long =
                format!("Class {named} does not have member field '{} {}'", descriptor::java_name(signature), text());
            return Err(self
                .throw(&NO_SUCH_FIELD, if vm().config.java_release < LONGER_MESSAGE { text() } else { long.into() }));
        };
        let (Some(user), declarer) = (user, field.class()) else { return Ok(field) };
        if !self.may_access(user, named, declarer, field.access)? {
            let (word, places) = (access_word(field.access), self.describe_places(user, declarer));
            let message = format_args!("class {user} tried to access {word}field {declarer}.{} ({places})", text());
            return Err(self.throw(&ILLEGAL_ACCESS, message));
        }
        self.constrain_loaders(user, declarer, name, signature).map(|()| field)
    }

    fn throw_misuse(&mut self, method: &Method, field: &Field, access: FieldAccess) -> Thrown {
        let sort = if access.is_static { "static" } else { "non-static" };
        let name = format!("{}.{}", field.class(), mutf8::to_string(field.name()));
        if field.is_static() != access.is_static {
            return self.throw(&INCOMPATIBLE_CLASS_CHANGE, format_args!("Expected {sort} field {name}"));
        }
        let source = if field.class() == method.class() {
            let initializer = if access.is_static { "<clinit>" } else { "<init>" };
            format!("method ({}) than the initializer method {initializer} ", mutf8::to_string(method.name()))
        } else {
            format!("class ({}) than the field's declaring class", method.class())
        };
        self.throw(
            &ILLEGAL_ACCESS,
            format_args!("Update to {sort} final field {name} attempted from a different {source}"),
        )
    }
}

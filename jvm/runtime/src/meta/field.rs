//! Fields.

use jvm_classfile::{Attributes, BasicType, access};

use super::address::{Addr, Utf8};
use super::class::Class;

/// A field that a class declares, or that the VM added to it.
pub struct Field {
    /// An instance field's offset in its object, or a static field's address, which never changes.
    pub offset: u32,
    /// What it holds.
    pub basic_type: BasicType,
    /// Whether the VM added it. Only the VM sees such a field.
    pub is_injected: bool,
    /// The flags of [`access`].
    pub access: u16,
    pub(crate) class: Addr<Class>,
    pub(crate) name: Utf8,
    pub(crate) descriptor: Utf8,
    /// The address of the attributes, or 0.
    pub(crate) attributes: u32,
}

impl Field {
    /// `Unsafe` names a static field by its class's mirror, and its address with this bit set.
    pub const STATIC_BIT: i64 = i64::MIN;

    /// The declaring class.
    #[inline]
    pub fn class(&self) -> &'static Class {
        self.class.get()
    }

    /// Its name.
    pub fn name(&self) -> &'static [u8] {
        self.name.bytes()
    }

    /// Its type's descriptor.
    pub fn descriptor(&self) -> &'static [u8] {
        self.descriptor.bytes()
    }

    /// Its attributes.
    pub fn attributes(&self) -> Attributes<'static> {
        self.class().attributes_at(self.attributes)
    }

    /// The body of its attribute `name`.
    pub fn attribute(&self, name: &[u8]) -> Option<&'static [u8]> {
        self.attributes().find(self.class().pool(), name)
    }

    /// Its position in [`Class::fields`].
    pub fn index(&self) -> usize {
        self.class().fields.element_offset(self).expect("a field is in its class")
    }

    access_flags!(is_public PUBLIC, is_private PRIVATE, is_static STATIC, is_final FINAL, is_volatile VOLATILE);
}

compare_by_address!(Field);

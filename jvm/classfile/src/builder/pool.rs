//! Writing a constant pool.

use rustc_hash::FxHashMap;

use super::encode;
use crate::class::error::{FormatError, require};
use crate::class::tag;

/// A growing constant pool. Each method returns its entry's index, and equal entries share one.
#[derive(Default)]
pub struct PoolBuilder {
    bytes: Vec<u8>,
    indices: FxHashMap<Vec<u8>, u16>,
    /// The highest index taken.
    used: usize,
    longest_text: usize,
}

impl PoolBuilder {
    /// Text in modified UTF-8.
    pub fn utf8(&mut self, text: &[u8]) -> u16 {
        self.longest_text = self.longest_text.max(text.len());
        self.entry(tag::UTF8, encode(&[text.len() as u16]).chain(text.iter().copied()))
    }

    /// An `int`.
    pub fn integer(&mut self, value: i32) -> u16 {
        self.entry(tag::INTEGER, value.to_be_bytes())
    }

    /// A `float`.
    pub fn float(&mut self, value: f32) -> u16 {
        self.entry(tag::FLOAT, value.to_be_bytes())
    }

    /// A `long`.
    pub fn long(&mut self, value: i64) -> u16 {
        self.entry(tag::LONG, value.to_be_bytes())
    }

    /// A `double`.
    pub fn double(&mut self, value: f64) -> u16 {
        self.entry(tag::DOUBLE, value.to_be_bytes())
    }

    /// A class, by its internal name, or an array class by its descriptor.
    pub fn class(&mut self, name: &[u8]) -> u16 {
        self.named(tag::CLASS, name)
    }

    /// A `String`.
    pub fn string(&mut self, text: &[u8]) -> u16 {
        self.named(tag::STRING, text)
    }

    /// A `MethodType`.
    pub fn method_type(&mut self, descriptor: &[u8]) -> u16 {
        self.named(tag::METHOD_TYPE, descriptor)
    }

    /// A reference to a field.
    pub fn field(&mut self, class: &[u8], name: &[u8], descriptor: &[u8]) -> u16 {
        let class = self.class(class);
        self.described(tag::FIELD, class, name, descriptor)
    }

    /// A reference to a method of a class or of an interface.
    pub fn method(&mut self, class: &[u8], name: &[u8], descriptor: &[u8], is_interface: bool) -> u16 {
        let class = self.class(class);
        self.described(if is_interface { tag::INTERFACE_METHOD } else { tag::METHOD }, class, name, descriptor)
    }

    /// A `MethodHandle` of some [`crate::reference_kind`] to the member at `reference`.
    pub fn method_handle(&mut self, kind: u8, reference: u16) -> u16 {
        self.entry(tag::METHOD_HANDLE, [kind].into_iter().chain(reference.to_be_bytes()))
    }

    /// A dynamic constant, or a call site if `descriptor` is a method's.
    pub fn dynamic(&mut self, bootstrap: u16, name: &[u8], descriptor: &[u8]) -> u16 {
        let entry_tag = if descriptor.starts_with(b"(") { tag::INVOKE_DYNAMIC } else { tag::DYNAMIC };
        self.described(entry_tag, bootstrap, name, descriptor)
    }

    pub(super) fn write(&self, out: &mut Vec<u8>) -> Result<(), FormatError> {
        require!(self.used < u16::MAX.into(), "Too many constants");
        require!(self.longest_text <= u16::MAX.into(), "Constant string too long");
        out.extend(encode(&[self.used as u16 + 1]));
        out.extend(&self.bytes);
        Ok(())
    }

    fn named(&mut self, entry_tag: u8, text: &[u8]) -> u16 {
        let text = self.utf8(text);
        self.entry(entry_tag, text.to_be_bytes())
    }

    fn described(&mut self, entry_tag: u8, owner: u16, name: &[u8], descriptor: &[u8]) -> u16 {
        let parts = [self.utf8(name), self.utf8(descriptor)];
        let name_and_type = self.entry(tag::NAME_AND_TYPE, encode(&parts));
        self.entry(entry_tag, encode(&[owner, name_and_type]))
    }

    fn entry(&mut self, entry_tag: u8, payload: impl IntoIterator<Item = u8>) -> u16 {
        *self.indices.entry([entry_tag].into_iter().chain(payload).collect()).or_insert_with_key(|entry| {
            let index = self.used + 1;
            self.used += tag::slots(entry_tag);
            self.bytes.extend(entry);
            index as u16
        })
    }
}

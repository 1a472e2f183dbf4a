//! Reading a site's static arguments.

use std::slice;

use jvm_classfile::{Constant, MemberRef};
use jvm_runtime::{Class, Thread};

use super::stand_in::{Spun, Unlinked};
use crate::invoke::site::Site;
use crate::invoke::types::Signature;

/// The static arguments that are still to be read. Reading one that is missing or of another sort declines the site.
pub struct Arguments<'a> {
    caller: &'static Class,
    indices: slice::Iter<'a, u16>,
}

impl<'a> Arguments<'a> {
    /// All of a site's.
    pub fn of(site: &'a Site) -> Self {
        Self { caller: site.caller, indices: site.bootstrap.arguments.iter() }
    }

    /// Whether all have been read.
    pub fn is_empty(&self) -> bool {
        self.indices.len() == 0
    }

    fn next(&mut self) -> Option<Constant<'static>> {
        self.caller.pool().get(*self.indices.next()?)
    }

    /// An `int`.
    pub fn integer(&mut self) -> Spun<i32> {
        if let Some(Constant::Integer(value)) = self.next() { Ok(value) } else { Err(Unlinked::Declined) }
    }

    /// A `String`.
    pub fn string(&mut self) -> Spun<&'static [u8]> {
        if let Some(Constant::String(text)) = self.next() { Ok(text) } else { Err(Unlinked::Declined) }
    }

    /// A `Class`, which is resolved.
    pub fn class(&mut self, thread: &mut Thread) -> Spun<&'static Class> {
        match (self.indices.as_slice().first(), self.next()) {
            (Some(&index), Some(Constant::Class(_))) => Ok(thread.resolve_class(self.caller, index)?),
            _ => Err(Unlinked::Declined),
        }
    }

    /// A `MethodType`, which is resolved.
    pub fn method_type(&mut self, thread: &mut Thread) -> Spun<Signature> {
        let Some(Constant::MethodType(descriptor)) = self.next() else { return Err(Unlinked::Declined) };
        Ok(Signature::resolve(thread, self.caller, descriptor)?)
    }

    /// A `MethodHandle`'s kind and member.
    pub fn handle(&mut self) -> Spun<(u8, MemberRef<'static>)> {
        let Some(Constant::MethodHandle { kind, reference }) = self.next() else { return Err(Unlinked::Declined) };
        Ok((kind, self.caller.pool().member(reference)))
    }

    /// Items, until all arguments have been read.
    pub fn rest<T>(mut self, mut item: impl FnMut(&mut Self) -> Spun<T>) -> Spun<Vec<T>> {
        std::iter::from_fn(|| (!self.is_empty()).then(|| item(&mut self))).collect()
    }

    /// A count, and that many items.
    pub fn counted<T>(&mut self, mut item: impl FnMut(&mut Self) -> Spun<T>) -> Spun<Vec<T>> {
        let count = usize::try_from(self.integer()?).map_err(|_| Unlinked::Declined)?;
        (0..count).map(|_| item(self)).collect()
    }
}

//! Bulk copies in and out of hooked arrays. Each is one call of the hook.

use super::meaning::ArrayCopy;
use super::twins::has_hooked_arrays;
use crate::object::{Local, Result};
use crate::threads::Thread;

impl Thread {
    /// A new plain array of the same class with `count` elements from `start` on, which are in bounds.
    pub fn copy_of_range(&mut self, array: Local, start: usize, count: usize) -> Result<Local> {
        let copy = self.new_array(array.obj(self).class(), count as i32)?;
        if !array.obj(self).is_hooked() {
            self.copy_array(array, start as i32, copy, 0, count as i32)?;
        } else if count > 0 {
            assert!(start + count <= array.obj(self).declared_length());
            self.scope(|thread| thread.hooks_of(array)?.read_elements(thread, array, start, copy))?;
        }
        Ok(copy)
    }

    /// `array` itself, or a plain copy if it is hooked: for Rust that reads an array that a program gave it.
    #[inline]
    pub fn plain_array(&mut self, array: Local) -> Result<Local> {
        let object = array.obj(self);
        if object.is_hooked() { self.copy_of_range(array, 0, object.declared_length()) } else { Ok(array) }
    }

    /// Whether the native method that is running was passed a hooked array.
    pub fn native_has_hooked_array(&self) -> bool {
        has_hooked_arrays(None)
            && self.native_references().any(|object| object.is_hooked() && object.class().is_array())
    }

    /// `System.arraycopy` within bounds, between arrays of one sort of which at least one is hooked.
    #[cold]
    pub(crate) fn copy_hooked(&mut self, source: Local, from: i32, target: Local, to: i32, count: i32) -> Result<()> {
        if count == 0 {
            return Ok(());
        }
        let target_class = target.obj(self).class();
        let copy = ArrayCopy { source, from: from as usize, target, to: to as usize, count: count as usize };
        let hooked = if source.obj(self).is_hooked() { source } else { target };
        if source.obj(self).class() == target_class && self.hooks_of(hooked)?.copy_elements(self, copy)? {
            return Ok(());
        }
        if source.obj(self).is_hooked() {
            let buffer = self.copy_of_range(source, from as usize, count as usize)?;
            if target.obj(self).is_hooked() && buffer.obj(self).class() == target_class {
                return self.hooks_of(target)?.write_elements(self, target, to as usize, buffer);
            }
            return self.copy_array(buffer, 0, target, to, count);
        }
        // The elements before one of the wrong class are still stored.
        let fitting = match target_class.component().filter(|component| !component.is_primitive()) {
            Some(wanted) => {
                let elements = source.obj(self).references().skip(from as usize).take(count as usize);
                elements.take_while(|element| element.is_none_or(|element| element.is_instance_of(wanted))).count()
            }
            None => count as usize,
        };
        let buffer = self.new_array(target_class, fitting as i32)?;
        self.copy_array(source, from, buffer, 0, fitting as i32)?;
        self.hooks_of(target)?.write_elements(self, target, to as usize, buffer)?;
        if fitting < count as usize { Err(self.throw_element_mismatch(source, target)) } else { Ok(()) }
    }
}

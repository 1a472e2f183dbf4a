//! `System.arraycopy` and `Object.clone`.

use jvm_classfile::{BasicType, descriptor};
use jvm_heap::layout::HEADER_BYTES;
use jvm_heap::mark_cards;

use super::obj::Obj;
use super::slots::element_address;
use super::value::{Local, Result, Thrown};
use crate::classes::known::{CLONEABLE, REFERENCE};
use crate::exceptions::{ARRAY_INDEX, ARRAY_STORE, CLONE_NOT_SUPPORTED};
use crate::threads::Thread;

impl Obj<'_> {
    /// Does a copy that throws nothing, or returns false, perhaps after part of it. It never collects.
    #[inline]
    pub fn try_copy(self, from: i32, target: Obj<'_>, to: i32, count: i32) -> bool {
        let (Some(element), Some(wanted)) = (self.element_type(), target.element_type()) else { return false };
        let fits = |array: Obj<'_>, start: i32| start as usize + count as usize <= array.length();
        if element != wanted
            || self.is_hooked()
            || target.is_hooked()
            || (from | to | count) < 0
            || !fits(self, from)
            || !fits(target, to)
        {
            return false;
        } else if self.dispatch_class() != target.dispatch_class() && !self.is_instance_of(target.dispatch_class()) {
            return self.copy_checking(from as usize, target, to as usize, count as usize);
        }
        let source = element_address(self.raw(), element, from as usize);
        let (destination, bytes) =
            (element_address(target.raw(), element, to as usize), count as usize * element.size());
        // SAFETY: both ranges are in bounds, and the source's elements suit the target.
        unsafe { move_bytes(source, destination, bytes, element) };
        true
    }

    /// Copies references until one does not suit the target. Returns whether all did.
    fn copy_checking(self, from: usize, target: Obj<'_>, to: usize, count: usize) -> bool {
        let wanted = target.class().component().expect("it is an array");
        let mut suitable = wanted;
        (0..count).all(|index| {
            let element = self.element(from + index);
            let suits = element
                .map(Obj::dispatch_class)
                .is_none_or(|class| std::mem::replace(&mut suitable, class) == class || class.is_subtype_of(wanted));
            suits.then(|| target.set_element(to + index, element)).is_some()
        })
    }
}

/// Copies between two addresses in the heap, with the collector's barrier.
///
/// # Safety
/// Both ranges hold values of this type.
#[inline(always)]
pub unsafe fn move_bytes(source: usize, destination: usize, bytes: usize, content: BasicType) {
    // SAFETY: the caller's promise.
    unsafe {
        match content {
            BasicType::Object => {
                move_references(source as _, destination as _, bytes / size_of::<u32>());
                mark_cards(destination, bytes);
            }
            _ => std::ptr::copy(source as *const u8, destination as *mut u8, bytes),
        }
    }
}

/// A racing reader must never see half a reference. `memmove` keeps aligned words whole, with its vector
/// moves, but for long runs it uses `rep movsb`, which promises only bytes.
///
/// # Safety
/// Both ranges hold references.
#[inline]
unsafe fn move_references(source: *const u32, destination: *mut u32, count: usize) {
    const RUN: usize = 256;
    if count <= RUN {
        // SAFETY: the caller's promise.
        return unsafe { std::ptr::copy(source, destination, count) };
    }
    let runs = count.div_ceil(RUN);
    for run in 0..runs {
        let start = RUN * if destination.cast_const() <= source { run } else { runs - 1 - run };
        // SAFETY: within both ranges, and in an order that suits an overlap.
        unsafe { std::ptr::copy(source.add(start), destination.add(start), RUN.min(count - start)) };
    }
}

fn element_name(array: Obj<'_>) -> &'static str {
    array.element_type().filter(|&element| element != BasicType::Object).map_or("object array", BasicType::name)
}

/// Why two objects are not arrays of the same sort.
fn type_mismatch(source: Obj<'_>, target: Obj<'_>) -> Option<String> {
    match (source.element_type(), target.element_type()) {
        (None, _) => Some(format!("source type {} is not an array", source.class())),
        (_, None) => Some(format!("destination type {} is not an array", target.class())),
        (from, to) if from == to => None,
        _ => Some(format!("type mismatch: can not copy {}[] into {}[]", element_name(source), element_name(target))),
    }
}

/// Why a copy is out of bounds, given each side's name, start and length.
fn bounds_mismatch(element: &str, sides: [(&str, i32, usize); 2], count: i32) -> Option<String> {
    let outside = |what: &str, side: &str, index: i64, length: usize| {
        format!("{what}{side} index {index} out of bounds for {element}[{length}]")
    };
    let mut ends = sides.iter().map(|&(side, start, length)| (side, i64::from(start) + i64::from(count), length));
    if let Some(&(side, start, length)) = sides.iter().find(|&&(_, start, _)| start < 0) {
        Some(outside("", side, start.into(), length))
    } else if count < 0 {
        Some(format!("length {count} is negative"))
    } else {
        ends.find(|&(_, end, length)| end > length as i64)
            .map(|(side, end, length)| outside("last ", side, end, length))
    }
}

impl Thread {
    /// `System.arraycopy`, of objects that are not null.
    pub fn copy_array(&mut self, source: Local, from: i32, target: Local, to: i32, count: i32) -> Result<()> {
        if source.obj(self).try_copy(from, target.obj(self), to, count) {
            return Ok(());
        }
        if let Some(mismatch) = type_mismatch(source.obj(self), target.obj(self)) {
            return Err(self.throw(&ARRAY_STORE, format_args!("arraycopy: {mismatch}")));
        }
        let sides = [
            ("source", from, source.obj(self).declared_length()),
            ("destination", to, target.obj(self).declared_length()),
        ];
        if let Some(mismatch) = bounds_mismatch(element_name(source.obj(self)), sides, count) {
            return Err(self.throw(&ARRAY_INDEX, format_args!("arraycopy: {mismatch}")));
        }
        if source.obj(self).is_hooked() || target.obj(self).is_hooked() {
            return self.scope(|thread| thread.copy_hooked(source, from, target, to, count));
        }
        Err(self.throw_element_mismatch(source, target))
    }

    pub(crate) fn throw_element_mismatch(&mut self, source: Local, target: Local) -> Thrown {
        let [from, to] = [source, target].map(|array| array.obj(self).class().component().expect("it is an array"));
        let (from_name, to_name) = (descriptor::dotted(from.name), descriptor::dotted(to.name));
        let mismatch = if to.is_subtype_of(from) {
            format!(
                "element type mismatch: can not cast one of the elements of {from_name}[] to the type of the \
                 destination array, {to_name}"
            )
        } else {
            format!("type mismatch: can not copy {from_name}[] into {to_name}[]")
        };
        self.throw(&ARRAY_STORE, format_args!("arraycopy: {mismatch}"))
    }

    /// `Object.clone`.
    pub fn clone_object(&mut self, original: Local) -> Result<Local> {
        let class = original.obj(self).class();
        if class.is_array() {
            return self.copy_of_range(original, 0, original.obj(self).declared_length());
        }
        if !class.is_subtype_of(CLONEABLE.loaded()) || REFERENCE.has_instance(original.obj(self)) {
            return Err(self.throw(&CLONE_NOT_SUPPORTED, class));
        }
        if let Some(hooks) = original.obj(self).hooks() {
            return hooks.clone_instance(self, original);
        }
        let copy = self.new_instance(class)?;
        let [source, destination] = [original, copy].map(|object| object.obj(self).raw().address() + HEADER_BYTES);
        // SAFETY: both have the same class, and the copy was allocated just now.
        unsafe {
            move_bytes(source, destination, class.header.shape.size as usize - HEADER_BYTES, BasicType::Object);
            self.finish_construction(copy.obj(self).raw())?;
        }
        Ok(copy)
    }
}

//! Arrays. An array knows its own element type, so one function serves all primitive types.

use std::ops::Range;
use std::slice;

use jvm_classfile::{BasicType, descriptor};
use jvm_runtime::exceptions::{ARRAY_INDEX, ARRAY_STORE};
use jvm_runtime::{Class, Local, Result, Thread};

use super::array_copies::{bytes_of, lend, write_back};
use super::values::{IsCopy, copy_for_c, throw_no_room};
use crate::bridge::{JObject, JniEnv, enter_vm};
use crate::hooks::raw;

/// The modes of `Release*ArrayElements`: copy back without freeing, and free without copying back.
const COMMIT: i32 = 1;
const ABORT: i32 = 2;

/// The offsets of the bytes of `count` elements from `start` on.
#[inline]
fn region(thread: &mut Thread, array: Local, start: i32, count: i32) -> Result<Range<usize>> {
    let (length, end) = (array.obj(thread).declared_length(), i64::from(start) + i64::from(count));
    if count < 0 {
        return Err(thread.throw(&ARRAY_INDEX, format_args!("Length {count} is negative")));
    } else if start < 0 || end > length as i64 {
        return Err(
            thread.throw(&ARRAY_INDEX, format_args!("Array region {start}..{end} out of bounds for length {length}"))
        );
    }
    Ok(bytes_of(thread, array, start as usize, count as usize))
}

/// The memory at these offsets in a plain array, until the thread next may collect.
#[inline]
fn memory(thread: &Thread, array: Local, bytes: Range<usize>) -> *mut [u8] {
    let array = array.obj(thread);
    assert!(array.element_type() != Some(BasicType::Object), "native code passes an array of primitives");
    std::ptr::slice_from_raw_parts_mut((array.raw().address() + bytes.start) as *mut u8, bytes.len())
}

fn whole(thread: &Thread, array: Local) -> *mut [u8] {
    memory(thread, array, bytes_of(thread, array, 0, array.obj(thread).length()))
}

/// Ends the use of a copy as `mode` says.
///
/// # Safety
/// `copy` came from `malloc`.
unsafe fn release(copy: *mut u8, mode: i32, write_back: impl FnOnce() -> Result<()>) -> Result<()> {
    let written = if mode == ABORT { Ok(()) } else { write_back() };
    if mode != COMMIT {
        // SAFETY: the caller's promise.
        unsafe { libc::free(copy.cast()) };
    }
    written
}

/// Whether a critical region gets a copy. A hook may collect, so no array can stay in place for a call that may go
/// on to a hooked one.
#[inline]
fn must_lend(thread: &Thread, array: Local) -> bool {
    array.obj(thread).is_hooked() || thread.native_has_hooked_array()
}

/// Runs what may collect, unless a critical region is open: then it fails, as when memory runs out.
fn outside_critical<T>(thread: &mut Thread, work: impl FnOnce(&mut Thread) -> Result<T>) -> Result<T> {
    match thread.jni.critical_depth.get() {
        0 => work(thread),
        _ => Err(thread.throw_without_collecting("a hooked array was asked for inside a critical region")),
    }
}

/// `New<Type>Array`, for the type with the descriptor `LETTER`.
pub unsafe extern "C" fn new_primitive<const LETTER: char>(env: JniEnv, length: i32) -> JObject {
    let class = Class::primitive_array(const { BasicType::from_letter(LETTER as u8).unwrap() });
    // SAFETY: native code passes its own environment.
    unsafe { enter_vm(env, |thread| thread.new_array(class, length)) }
}

c_functions! {
    fn GetArrayLength(thread, array: Local) -> i32 {
        thread.array_length(array).map(|length| length as i32)
    }

    fn NewObjectArray(thread, length: i32, component: &'static Class, initial: Option<Local>) -> Local {
        let class = thread.array_class(component)?;
        thread.initialize(component.element())?;
        let array = thread.new_array(class, length)?;
        if initial.is_some() {
            (0..length).try_for_each(|index| thread.put_element(array, index, initial.into()))?;
        }
        Ok(array)
    }

    fn GetObjectArrayElement(thread, array: Local, index: i32) -> Option<Local> {
        thread.get_element(array, index).map(|element| element.reference())
    }

    fn SetObjectArrayElement(thread, array: Local, index: i32, element: Option<Local>) {
        let (array_class, length) = (array.obj(thread).class(), array.obj(thread).declared_length());
        let stored = element.map(|element| element.obj(thread).class()).filter(|_| (index as usize) < length);
        if let Some((stored, wanted)) = stored.zip(array_class.component())
            && !stored.is_subtype_of(wanted)
        {
            let (base, inner) = (wanted.element(), "[]".repeat(descriptor::dimensions(wanted.name)));
            let message = format_args!("type mismatch: can not store {stored} to {base}[{index}]{inner}");
            return Err(thread.throw(&ARRAY_STORE, message));
        }
        thread.put_element(array, index, element.into())
    }

    fn GetArrayElements(thread, array: Local, is_copy: IsCopy<'_>) -> *mut u8 {
        let object = array.obj(thread);
        if object.is_hooked() {
            return lend(thread, array, is_copy);
        }
        copy_for_c(object.element_bytes(0..object.length()), is_copy).ok_or_else(|| throw_no_room(thread))
    }

    fn ReleaseArrayElements(thread, array: Local, copy: *mut u8, mode: i32) {
        // SAFETY: the copy came from `GetArrayElements` on this array.
        unsafe {
            release(copy, mode, || {
                if array.obj(thread).is_hooked() {
                    return write_back(thread, array, copy);
                }
                let elements = whole(thread, array);
                elements.cast::<u8>().copy_from_nonoverlapping(copy, elements.len());
                Ok(())
            })
        }
    }

    fn GetArrayRegion(thread, array: Local, start: i32, count: i32, buffer: *mut u8) {
        let bytes = region(thread, array, start, count)?;
        if array.obj(thread).is_hooked() && count > 0 {
            // SAFETY: the buffer has room for the region.
            return raw::read(thread, array, bytes.start, unsafe { slice::from_raw_parts_mut(buffer, bytes.len()) });
        }
        let elements = memory(thread, array, bytes);
        // SAFETY: the buffer has room for the region.
        unsafe { buffer.copy_from(elements.cast(), elements.len()) };
        Ok(())
    }

    fn SetArrayRegion(thread, array: Local, start: i32, count: i32, buffer: *const u8) {
        let bytes = region(thread, array, start, count)?;
        if array.obj(thread).is_hooked() && count > 0 {
            // SAFETY: the buffer holds as much as the region.
            return raw::write(thread, array, bytes.start, unsafe { slice::from_raw_parts(buffer, bytes.len()) });
        }
        let elements = memory(thread, array, bytes);
        // SAFETY: the buffer holds as much as the region.
        unsafe { buffer.copy_to(elements.cast(), elements.len()) };
        Ok(())
    }

    fn GetPrimitiveArrayCritical(thread, array: Local, is_copy: IsCopy<'_>) -> *mut u8 {
        if must_lend(thread, array) {
            return outside_critical(thread, |thread| lend(thread, array, is_copy));
        }
        let elements = whole(thread, array);
        is_copy.map(|flag| flag.write(0));
        thread.jni.critical_depth.update(|depth| depth + 1);
        Ok(elements.cast())
    }

    fn ReleasePrimitiveArrayCritical(thread, array: Local, elements: *mut u8, mode: i32) {
        // Libraries may pass any pointer for an array that was not copied.
        if must_lend(thread, array) && (array.obj(thread).is_hooked() || elements != whole(thread, array).cast()) {
            // SAFETY: what is not the array itself came from `lend`.
            return unsafe {
                release(elements, mode, || outside_critical(thread, |thread| write_back(thread, array, elements)))
            };
        }
        thread.jni.critical_depth.update(|depth| depth.saturating_sub(1));
        Ok(())
    }
}

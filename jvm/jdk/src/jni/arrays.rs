//! Arrays. An array knows its own element type, so one function serves all primitive types.

use std::ptr;

use jvm_classfile::BasicType;
use jvm_runtime::exceptions::ARRAY_INDEX;
use jvm_runtime::{Class, Local, Result, Thread, element_address};

use super::values::copy_for_c;
use crate::bridge::{JObject, JniEnv, enter_vm};

/// The modes of `Release*ArrayElements`: copy back without freeing, and free without copying back.
const COMMIT: i32 = 1;
const ABORT: i32 = 2;

/// The memory of `count` elements from `start` on, until the thread next may collect.
#[inline]
fn region(thread: &mut Thread, array: Local, start: i32, count: i32) -> Result<*mut [u8]> {
    let array = array.obj(thread);
    let (length, end) = (array.length(), i64::from(start) + i64::from(count));
    if count < 0 {
        return Err(thread.throw(&ARRAY_INDEX, format_args!("Length {count} is negative")));
    } else if start < 0 || end > length as i64 {
        return Err(
            thread.throw(&ARRAY_INDEX, format_args!("Array region {start}..{end} out of bounds for length {length}"))
        );
    }
    let element = array.element_type().filter(|&element| element != BasicType::Object);
    let element = element.expect("native code passes an array of primitives");
    let first = element_address(array.raw(), element, start as usize);
    Ok(ptr::slice_from_raw_parts_mut(first as *mut u8, count as usize * element.size()))
}

fn whole(thread: &mut Thread, array: Local) -> Result<*mut [u8]> {
    let length = thread.array_length(array)?;
    region(thread, array, 0, length as i32)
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
        thread.put_element(array, index, element.into())
    }

    fn GetArrayElements(thread, array: Local, is_copy: *mut u8) -> *mut u8 {
        let elements = whole(thread, array)?;
        // SAFETY: native code passes null or a flag.
        unsafe { copy_for_c(thread, elements, is_copy) }
    }

    fn ReleaseArrayElements(thread, array: Local, copy: *mut u8, mode: i32) {
        let elements = whole(thread, array)?;
        // SAFETY: the copy came from `GetArrayElements` on this array.
        unsafe {
            if mode != ABORT {
                elements.cast::<u8>().copy_from_nonoverlapping(copy, elements.len());
            }
            if mode != COMMIT {
                libc::free(copy.cast());
            }
        }
        Ok(())
    }

    fn GetArrayRegion(thread, array: Local, start: i32, count: i32, buffer: *mut u8) {
        let elements = region(thread, array, start, count)?;
        // SAFETY: the buffer has room for the region.
        unsafe { buffer.copy_from(elements.cast(), elements.len()) };
        Ok(())
    }

    fn SetArrayRegion(thread, array: Local, start: i32, count: i32, buffer: *const u8) {
        let elements = region(thread, array, start, count)?;
        // SAFETY: the buffer holds as much as the region.
        unsafe { buffer.copy_to(elements.cast(), elements.len()) };
        Ok(())
    }

    fn GetPrimitiveArrayCritical(thread, array: Local, is_copy: *mut u8) -> *mut u8 {
        let elements = whole(thread, array)?;
        // SAFETY: native code passes null or a flag.
        unsafe { is_copy.as_mut() }.into_iter().for_each(|flag| *flag = 0);
        thread.jni.critical_depth.update(|depth| depth + 1);
        Ok(elements.cast())
    }

    fn ReleasePrimitiveArrayCritical(thread, _array: JObject, _elements: *mut u8, _mode: i32) {
        thread.jni.critical_depth.update(|depth| depth.saturating_sub(1));
        Ok(())
    }
}

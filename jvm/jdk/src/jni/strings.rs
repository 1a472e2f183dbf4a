//! Strings. Native code always gets a copy.

use std::ffi::c_void;

use jvm_classfile::mutf8;
use jvm_runtime::{KnownClass, Local, Result, Thread};

use super::values::{IsCopy, copy_for_c, throw_no_room};
use crate::bridge::{JObject, JniEnv, slice_from_c};

static STRING_INDEX: KnownClass = KnownClass::new("java/lang/StringIndexOutOfBoundsException");

/// The `count` code units from `start` on.
fn region(thread: &mut Thread, string: Local, start: i32, count: i32) -> Result<impl Iterator<Item = u16>> {
    let length = string.obj(thread).string_units().len();
    if start < 0 || count < 0 || start as usize + count as usize > length {
        return Err(thread.throw_bare(&STRING_INDEX));
    }
    let (bytes, is_latin1) = string.obj(thread).string_bytes();
    let unit = move |index: usize| {
        if is_latin1 { bytes[index].into() } else { u16::from_ne_bytes([bytes[2 * index], bytes[2 * index + 1]]) }
    };
    Ok((start as usize..).take(count as usize).map(unit))
}

/// `ReleaseStringChars` and its like.
pub unsafe extern "C" fn release(_: JniEnv, _string: JObject, copy: *mut c_void) {
    // SAFETY: the copy came from `copy_for_c`, and native code releases it once.
    unsafe { libc::free(copy) }
}

c_functions! {
    fn NewString(thread, units: *const u16, count: i32) -> Local {
        // SAFETY: native code passes this many.
        thread.new_string_of_units(unsafe { slice_from_c(units, count) })
    }

    fn NewStringUTF(thread, text: Option<&[u8]>) -> Option<Local> {
        text.map(|text| thread.new_string_of_mutf8(text)).transpose()
    }

    fn GetStringLength(thread, string: Local) -> i32 {
        Ok(string.obj(thread).string_units().len() as i32)
    }

    fn GetStringUTFLength(thread, string: Local) -> i32 {
        Ok(string.obj(thread).to_mutf8().len().try_into().unwrap_or(i32::MAX))
    }

    fn GetStringUTFLengthAsLong(thread, string: Local) -> usize {
        Ok(string.obj(thread).to_mutf8().len())
    }

    /// Also `GetStringCritical`.
    fn GetStringChars(thread, string: Local, is_copy: IsCopy<'_>) -> *mut u16 {
        let units: Vec<u16> = string.obj(thread).string_units().collect();
        copy_for_c(&units, is_copy).ok_or_else(|| throw_no_room(thread))
    }

    fn GetStringUTFChars(thread, string: Local, is_copy: IsCopy<'_>) -> *mut u8 {
        let bytes = string.obj(thread).to_mutf8();
        copy_for_c(&bytes, is_copy).ok_or_else(|| throw_no_room(thread))
    }

    fn GetStringRegion(thread, string: Local, start: i32, count: i32, buffer: *mut u16) {
        for (position, unit) in region(thread, string, start, count)?.enumerate() {
            // SAFETY: the buffer has room for the region.
            unsafe { buffer.add(position).write_unaligned(unit) };
        }
        Ok(())
    }

    fn GetStringUTFRegion(thread, string: Local, start: i32, count: i32, buffer: *mut u8) {
        let bytes = mutf8::from_utf16(region(thread, string, start, count)?);
        if !buffer.is_null() {
            // SAFETY: the buffer has room for the region and, as HotSpot has taught libraries, a terminator.
            unsafe {
                buffer.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
                buffer.add(bytes.len()).write(0);
            }
        }
        Ok(())
    }
}

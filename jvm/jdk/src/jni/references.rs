//! Local, global and weak references.

use std::ptr;

use jvm_abi::memory_map::METADATA;
use jvm_runtime::{Global, Local, Obj, Thread};

use super::values::{ERROR, OK};
use crate::bridge::{JObject, JniEnv};

/// The sorts in a handle's low bits. Each is one less than its `jobjectRefType`.
const LOCAL: usize = 0;
const GLOBAL: usize = 1;
const WEAK: usize = 2;
/// HotSpot's `MaxJNILocalCapacity`.
const MAX_LOCAL_CAPACITY: i32 = 1 << 16;

fn new_global(thread: &Thread, object: Option<Local>, sort: usize) -> JObject {
    let slot = object.map(|object| Global::new(object.obj(thread), sort == WEAK).leak());
    slot.map_or(JObject::NULL, |slot| JObject(ptr::from_ref(slot) as usize | sort))
}

/// Runs `body` in the VM, in the native method's own scope.
///
/// # Safety
/// `env` is the current thread's, and `handle` is valid or null.
#[inline]
unsafe fn in_callers_scope<R>(env: JniEnv, handle: JObject, body: impl FnOnce(&Thread, Option<Local>) -> R) -> R {
    // SAFETY: the caller's promise.
    let thread = unsafe { Thread::from_jni(env) };
    thread.leave_native();
    // SAFETY: as above.
    let result = body(thread, unsafe { handle.slot() }.and_then(Local::in_root));
    thread.enter_native();
    result
}

/// Closes the newest frame of `PushLocalFrame`, if there is one.
fn pop_local_frame(thread: &Thread) {
    if let Some(outer) = thread.jni.local_frames.borrow_mut().pop() {
        thread.close_scope(outer);
    }
}

/// Closes the frames that a native method has left open above the first `count`.
#[cold]
pub fn pop_local_frames(thread: &Thread, count: usize) {
    while thread.jni.local_frames.borrow().len() > count {
        pop_local_frame(thread);
    }
}

pub extern "C" fn ensure_local_capacity(_: JniEnv, capacity: i32) -> i32 {
    if (0..=MAX_LOCAL_CAPACITY).contains(&capacity) { OK } else { ERROR }
}

pub unsafe extern "C" fn push_frame(env: JniEnv, capacity: i32) -> i32 {
    let status = ensure_local_capacity(env, capacity);
    if status == OK {
        let push = |thread: &Thread, _| thread.jni.local_frames.borrow_mut().push(thread.open_scope());
        // SAFETY: native code passes its own environment.
        unsafe { in_callers_scope(env, JObject::NULL, push) };
    }
    status
}

pub unsafe extern "C" fn pop_frame(env: JniEnv, result: JObject) -> JObject {
    // SAFETY: native code passes its own environment and a valid handle.
    unsafe {
        in_callers_scope(env, result, |thread, result| {
            let result = result.map(|result| result.obj(thread));
            pop_local_frame(thread);
            JObject::local(thread, result)
        })
    }
}

pub unsafe extern "C" fn delete_local(env: JniEnv, handle: JObject) {
    // A static method gets its class's own root.
    if handle != JObject::NULL && handle.0 & JObject::SORT_MASK == LOCAL && !METADATA.contains(&handle.0) {
        // SAFETY: native code passes its own environment and a valid handle.
        unsafe { in_callers_scope(env, handle, |thread, local| local.map(|local| thread.unroot(local))) };
    }
}

pub extern "C" fn reference_type(_: JniEnv, handle: JObject) -> i32 {
    if handle == JObject::NULL { 0 } else { (handle.0 & JObject::SORT_MASK) as i32 + 1 }
}

c_functions! {
    fn NewLocalRef(_thread, object: Option<Local>) -> Option<Local> {
        Ok(object)
    }

    fn NewGlobalRef(thread, object: Option<Local>) -> JObject {
        Ok(new_global(thread, object, GLOBAL))
    }

    fn NewWeakGlobalRef(thread, object: Option<Local>) -> JObject {
        Ok(new_global(thread, object, WEAK))
    }

    /// Also `DeleteWeakGlobalRef`.
    fn DeleteGlobalRef(_thread, handle: JObject) {
        let sort = handle.0 & JObject::SORT_MASK;
        if sort != LOCAL {
            // SAFETY: the handle came from `new_global`, and native code deletes it once.
            drop(unsafe { handle.slot().map(|slot| Global::from_leaked(slot, sort == WEAK)) });
        }
        Ok(())
    }

    fn IsSameObject(thread, first: Option<Local>, second: Option<Local>) -> bool {
        let bits = |object: Option<Local>| Obj::bits(object.map(|object| object.obj(thread)));
        Ok(bits(first) == bits(second))
    }
}

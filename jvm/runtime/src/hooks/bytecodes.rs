//! The field and array bytecodes in full, on the bits that engines hold: the slow path where they meet a hook.

use jvm_heap::Ref;

use crate::meta::Field;
use crate::object::Result;
use crate::threads::Thread;

impl Thread {
    /// `getfield`, or `putfield` of `stored`. Gives what the instruction pushes.
    ///
    /// # Safety
    /// `object` is a current, non-null reference that has the field, and `stored` is current and suits it.
    #[cold]
    pub unsafe fn access_field(&mut self, object: Ref, field: &'static Field, stored: Option<u64>) -> Result<u64> {
        // SAFETY: the caller's promise.
        unsafe {
            self.with_rooted(object, |thread, object| match stored {
                Some(bits) => thread.put_field(object, field, thread.value_of(field.basic_type, bits)).map(|()| 0),
                None => thread.get_field(object, field).map(|value| value.bits(thread)),
            })
        }
    }

    /// An array load, or a store of `stored`, whose bounds check has failed. Gives what the instruction pushes.
    ///
    /// # Safety
    /// `array` is a current, non-null array, and `stored` is current and of its elements' kind.
    #[cold]
    pub unsafe fn access_element(&mut self, array: Ref, index: i32, stored: Option<u64>) -> Result<u64> {
        // SAFETY: the caller's promise.
        unsafe {
            let element = self.assume(array).element_type().expect("it is an array");
            self.with_rooted(array, |thread, array| match stored {
                Some(bits) => thread.put_element(array, index, thread.value_of(element, bits)).map(|()| 0),
                None => thread.get_element(array, index).map(|value| value.bits(thread)),
            })
        }
    }

    /// `arraylength`.
    ///
    /// # Safety
    /// `array` is a current, non-null array.
    #[cold]
    pub unsafe fn access_length(&mut self, array: Ref) -> Result<u64> {
        // SAFETY: the caller's promise.
        unsafe { self.with_rooted(array, Thread::array_length) }.map(|length| length as u64)
    }
}

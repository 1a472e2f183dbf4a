//! The field and array instructions where their object may be hooked. The runtime has their meaning.

use jvm_classfile::BasicType;
use jvm_heap::Ref;
use jvm_runtime::{Field, Result, Thread};

use crate::cursor::Cursor;
use crate::objects::slots_of;

impl Cursor<'_> {
    #[inline(always)]
    fn reference(&self, depth: usize) -> Ref {
        Ref(self.peek(depth) as u32)
    }

    /// Replaces `taken` slots by `given` that hold `bits`, and moves on.
    #[inline(always)]
    fn complete(&mut self, taken: usize, given: usize, bits: u64, length: isize) {
        self.drop_slots(taken);
        self.push_slots(given, bits);
        self.advance(length);
    }

    #[inline(always)]
    pub fn access_hooked_field(&mut self, thread: &mut Thread, field: &'static Field, is_write: bool) -> Result<()> {
        self.save();
        let slots = slots_of(field.basic_type);
        let (taken, given) = if is_write { (slots + 1, 0) } else { (1, slots) };
        // SAFETY: the verifier has checked the operands, and the caller that the object is not null.
        let bits = unsafe { thread.access_field(self.reference(taken), field, is_write.then(|| self.peek(slots))) }?;
        self.complete(taken, given, bits, 3);
        Ok(())
    }

    #[inline(always)]
    pub fn load_slowly(&mut self, thread: &mut Thread, element: BasicType) -> Result<()> {
        self.save();
        // SAFETY: as above.
        let bits = unsafe { thread.access_element(self.reference(2), self.peek(1) as i32, None) }?;
        self.complete(2, slots_of(element), bits, 1);
        Ok(())
    }

    #[inline(always)]
    pub fn store_slowly(&mut self, thread: &mut Thread, element: BasicType) -> Result<()> {
        self.save();
        let slots = slots_of(element);
        // SAFETY: as above.
        unsafe {
            thread.access_element(self.reference(slots + 2), self.peek(slots + 1) as i32, Some(self.peek(slots)))
        }?;
        self.complete(slots + 2, 0, 0, 1);
        Ok(())
    }

    /// The length of the array on top, whose header says 0.
    #[inline(always)]
    pub fn hooked_length(&self, thread: &mut Thread) -> Result<u64> {
        self.save();
        // SAFETY: as above.
        unsafe { thread.access_length(self.reference(1)) }
    }
}

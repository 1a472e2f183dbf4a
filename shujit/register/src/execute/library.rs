//! The usual cases of the library methods that are done in place.

use std::sync::atomic::Ordering::Relaxed;

use jvm_classfile::{BasicType, Kind};
use jvm_heap::Ref;
use jvm_runtime::{Obj, Primitive, element_address};

use super::machine::Machine;
use crate::code::CallSite;
use crate::operation::Function;

impl Machine<'_> {
    /// `None` leaves the call to the method itself.
    #[inline(always)]
    pub(super) fn apply(&self, function: Function) -> Option<u64> {
        let (left, right) = (self.left(), self.right());
        Some(match function {
            Function::SquareRoot => f64::from_slot(left).sqrt().to_slot(),
            Function::Minimum => i32::from_slot(left).min(i32::from_slot(right)).to_slot(),
            Function::Maximum => i32::from_slot(left).max(i32::from_slot(right)).to_slot(),
            Function::RotateInt => (left as u32).rotate_left(right as u32).into(),
            Function::RotateLong => left.rotate_left(self.read(self.site().argument(Kind::Long.slots())) as u32),
            Function::ClassOf => self.plain_object()?.dispatch_class().mirror_slot().load(Relaxed).into(),
            Function::CurrentThread => self.thread.context.java_thread.load(Relaxed).into(),
            Function::RequireNonNull => self.object_of(left).and(Some(left))?,
            Function::CheckIndex => (0..i32::from_slot(right)).contains(&i32::from_slot(left)).then_some(left)?,
            Function::StringLength => self.text()?.2 as u64,
            Function::CharAt => {
                let ((bytes, is_wide, length), index) = (self.text()?, right as u32 as usize);
                let address =
                    (index < length).then(|| element_address(bytes, BasicType::Byte, index << u8::from(is_wide)))?;
                if is_wide {
                    self.load(address, BasicType::Char)
                } else {
                    self.load(address, BasicType::Byte) as u8 as u64
                }
            }
            Function::ArrayCopy => copy_array(self.registers, self.site())?,
        })
    }

    /// The bytes of the string in `left`, whether two of them make a character, and its length.
    #[inline(always)]
    fn text(&self) -> Option<(Ref, bool, usize)> {
        let string = self.plain_object()?.raw().address();
        let [value, coder] = self.halves().map(|offset| string + offset as usize);
        let bytes = self.object_of(self.load(value, BasicType::Object)).filter(|bytes| !bytes.is_hooked())?;
        let is_wide = self.load(coder, BasicType::Byte) != 0;
        Some((bytes.raw(), is_wide, self.length(bytes) >> u8::from(is_wide)))
    }
}

/// Out of line, since a handler with locals on the stack could not end in a tail call.
#[inline(never)]
fn copy_array(registers: *mut u64, site: &CallSite) -> Option<u64> {
    // SAFETY: the site names the registers of the arguments of `System.arraycopy`, and nothing collects.
    unsafe {
        let [source, from, target, to, count] =
            std::array::from_fn(|slot| *registers.add(site.argument(slot).into()) as u32);
        Obj::new(Ref(source))?.try_copy(from as i32, Obj::new(Ref(target))?, to as i32, count as i32).then_some(0)
    }
}

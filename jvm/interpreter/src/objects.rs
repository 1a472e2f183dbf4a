//! The instructions on constants, fields, arrays, classes and monitors.
//!
//! Each leaves its operands on the stack, where the collector finds them, until nothing more can collect.

use jvm_classfile::{BasicType, Kind};
use jvm_heap::Ref;
use jvm_heap::layout::LENGTH_OFFSET;
use jvm_runtime::resolve::FieldAccess;
use jvm_runtime::{Class, Field, Obj, Primitive, Result, Thread, element_address, load_bits, store_bits};

use crate::cursor::Cursor;

#[inline(always)]
pub(crate) fn slots_of(basic_type: BasicType) -> usize {
    1 + usize::from(basic_type.is_wide())
}

impl Cursor<'_> {
    /// The reference `depth` slots below the top, which must not be null. Good until the next collection.
    #[inline(always)]
    pub fn non_null(&self, thread: &mut Thread, depth: usize) -> Result<Ref> {
        let reference = Ref(self.peek(depth) as u32);
        if reference.is_null() {
            self.save();
            return Err(thread.throw_null_pointer());
        }
        Ok(reference)
    }

    #[inline(always)]
    pub fn load_constant(&mut self, thread: &mut Thread, kind: Kind, index: u16, length: isize) -> Result<()> {
        self.save();
        let class = self.class();
        self.push(
            kind,
            class.resolved_constant(index).map_or_else(|| thread.resolve_constant(class, index), Ok)?.bits(),
        );
        self.advance(length);
        Ok(())
    }

    #[inline(always)]
    fn field(&self, thread: &mut Thread, access: FieldAccess) -> Result<&'static Field> {
        let field = match self.method().resolved_field(self.u16_at(1), access) {
            Some(field) => field,
            None => {
                self.save();
                thread.resolve_field(self.method(), self.u16_at(1), access)?
            }
        };
        if access.is_static {
            self.initialize(thread, field.class())?;
        }
        Ok(field)
    }

    #[inline(always)]
    pub fn initialize(&self, thread: &mut Thread, class: &'static Class) -> Result<()> {
        if class.is_initialized() {
            return Ok(());
        }
        self.save();
        thread.initialize(class)
    }

    #[inline(always)]
    pub fn access_field(&mut self, thread: &mut Thread, access: FieldAccess) -> Result<()> {
        let (field, FieldAccess { is_static, is_write }) = (self.field(thread, access)?, access);
        let value_slots = if is_write { slots_of(field.basic_type) } else { 0 };
        let base = if is_static { 0 } else { self.non_null(thread, value_slots + 1)?.address() };
        if !is_static && self.peek_object(thread, value_slots + 1).is_some_and(Obj::is_hooked) {
            return self.access_hooked_field(thread, field, is_write);
        }
        let (address, value) = (base + field.offset as usize, is_write.then(|| self.peek(value_slots)));
        self.drop_slots(value_slots + usize::from(!is_static));
        // SAFETY: the verifier has checked the classes of the object and of the value.
        unsafe {
            match value {
                Some(value) => field.store(address, value),
                None => self.push_slots(slots_of(field.basic_type), load_bits(address, field.basic_type)),
            }
        }
        self.advance(3);
        Ok(())
    }

    /// The length of the array `depth` slots below the top.
    #[inline(always)]
    fn length_at(&self, thread: &mut Thread, depth: usize) -> Result<(Ref, usize)> {
        let array = self.non_null(thread, depth)?;
        // SAFETY: the verifier has checked that it is an array.
        Ok((array, unsafe { load_bits(array.address() + LENGTH_OFFSET, BasicType::Int) } as usize))
    }

    /// The address of the element whose array and index lie under `value_slots`; `None` if it is
    /// out of bounds, as every element of a hooked array is.
    #[inline(always)]
    fn element(&self, thread: &mut Thread, element: BasicType, value_slots: usize) -> Result<Option<usize>> {
        let ((array, length), index) = (self.length_at(thread, value_slots + 2)?, self.peek(value_slots + 1) as u32);
        Ok(((index as usize) < length).then(|| element_address(array, element, index as usize)))
    }

    #[inline(always)]
    pub fn array_length(&mut self, thread: &mut Thread) -> Result<()> {
        let length = self.length_at(thread, 1)?.1 as u64;
        self.poke(1, if length == 0 { self.hooked_length(thread)? } else { length });
        self.advance(1);
        Ok(())
    }

    #[inline(always)]
    pub fn array_load(&mut self, thread: &mut Thread, element: BasicType) -> Result<()> {
        let Some(address) = self.element(thread, element, 0)? else { return self.load_slowly(thread, element) };
        self.drop_slots(2);
        // SAFETY: in bounds, in an array of this type.
        self.push_slots(slots_of(element), unsafe { load_bits(address, element) });
        self.advance(1);
        Ok(())
    }

    #[inline(always)]
    pub fn array_store(&mut self, thread: &mut Thread, mut element: BasicType) -> Result<()> {
        let value_slots = slots_of(element);
        let Some(address) = self.element(thread, element, value_slots)? else {
            return self.store_slowly(thread, element);
        };
        let component = || self.peek_object(thread, 3).and_then(|array| array.class().component());
        if element == BasicType::Byte && component().is_some_and(|class| class.basic_type() == BasicType::Boolean) {
            element = BasicType::Boolean;
        } else if element == BasicType::Object
            && let Some(stored) = self.peek_object(thread, 1)
            && !component().is_some_and(|component| stored.is_instance_of(component))
        {
            self.save();
            return Err(thread.throw_array_store(stored.class()));
        }
        // SAFETY: in bounds, in an array of this type.
        unsafe { store_bits(address, element, self.peek(value_slots)) };
        self.drop_slots(value_slots + 2);
        self.advance(1);
        Ok(())
    }

    #[inline(always)]
    pub fn new_instance(&mut self, thread: &mut Thread) -> Result<()> {
        self.save();
        let class = thread.resolve_instantiable(self.class(), self.u16_at(1))?;
        thread.initialize(class)?;
        self.push(Kind::Ref, thread.create_instance(class)?);
        self.advance(3);
        Ok(())
    }

    #[inline(always)]
    pub fn new_primitive_array(&mut self, thread: &mut Thread) -> Result<()> {
        self.save();
        let element = BasicType::from_array_code(self.u8_at(1)).expect("the verifier has checked the type");
        self.poke(1, new_array(thread, Class::primitive(element), self.peek(1))?);
        self.advance(2);
        Ok(())
    }

    #[inline(always)]
    pub fn new_object_array(&mut self, thread: &mut Thread) -> Result<()> {
        self.save();
        let component = thread.resolve_class(self.class(), self.u16_at(1))?;
        self.poke(1, new_array(thread, component, self.peek(1))?);
        self.advance(3);
        Ok(())
    }

    #[inline(always)]
    pub fn new_multi_array(&mut self, thread: &mut Thread) -> Result<()> {
        self.save();
        let array = new_multi_array(thread, *self)?;
        self.drop_slots(self.u8_at(3).into());
        self.push(Kind::Ref, array);
        self.advance(4);
        Ok(())
    }

    /// `checkcast` or `instanceof`. Neither resolves its class for null.
    #[inline(always)]
    pub fn test_class(&mut self, thread: &mut Thread, is_cast: bool) -> Result<()> {
        if self.peek(1) != 0 {
            self.save();
            let class = thread.resolve_class(self.class(), self.u16_at(1))?;
            let mismatch = self.peek_object(thread, 1).filter(|object| !object.is_instance_of(class));
            match mismatch {
                Some(object) if is_cast => return Err(thread.throw_class_cast(object.class(), class)),
                None if is_cast => {}
                _ => self.poke(1, mismatch.is_none().to_slot()),
            }
        }
        self.advance(3);
        Ok(())
    }

    #[inline(always)]
    pub fn throw(&mut self, thread: &mut Thread) -> Result<()> {
        self.save();
        Err(match self.peek_object(thread, 1) {
            Some(exception) => thread.throw_object(exception),
            None => thread.throw_null_pointer(),
        })
    }

    #[inline(always)]
    pub fn monitor(&mut self, thread: &mut Thread, enters: bool) -> Result<()> {
        self.save();
        let object = self.non_null(thread, 1)?;
        let frame = std::ptr::from_ref(self.frame()) as usize;
        if !enters && self.method().body == jvm_runtime::Body::Checked {
            // SAFETY: read from the stack and checked just now.
            unsafe { thread.require_entered_by(object, frame) }?;
        }
        use_monitor(thread, object, frame, enters)?;
        self.drop_slots(1);
        self.advance(1);
        Ok(())
    }
}

#[inline(never)]
fn new_array(thread: &mut Thread, component: &'static Class, length: u64) -> Result<u64> {
    let class = thread.array_class(component)?;
    thread.create_array(class, i32::from_slot(length))
}

#[inline(never)]
fn new_multi_array(thread: &mut Thread, at: Cursor<'_>) -> Result<u64> {
    let lengths: Vec<i32> = (1..=at.u8_at(3)).rev().map(|depth| i32::from_slot(at.peek(depth.into()))).collect();
    let class = thread.resolve_class(at.class(), at.u16_at(1))?;
    thread.create_multi_array(class, &lengths)
}

#[inline(never)]
fn use_monitor(thread: &mut Thread, object: Ref, frame: usize, enters: bool) -> Result<()> {
    // SAFETY: the reference was read from the stack and checked just now.
    unsafe { if enters { thread.enter_monitor(object, frame) } else { thread.leave_monitor(object) } }
}

//! Objects, their monitors, and direct buffers.

use jvm_runtime::exceptions::INSTANTIATION_EXCEPTION;
use jvm_runtime::known::CLASS;
use jvm_runtime::{Class, KnownClass, KnownField, Local, Result, Thread, Value};

use super::values::Success;
use crate::release::Release;

static ILLEGAL_ACCESS_EXCEPTION: KnownClass = KnownClass::new("java/lang/IllegalAccessException");
static VIRTUAL_THREAD: KnownClass = KnownClass::new("java/lang/BaseVirtualThread");
static DIRECT_BUFFER: KnownClass = KnownClass::new("sun/nio/ch/DirectBuffer");
static DIRECT_BYTE_BUFFER: KnownClass = KnownClass::new("java/nio/DirectByteBuffer");
static BUFFER: KnownClass = KnownClass::new("java/nio/Buffer");
static BUFFER_ADDRESS: KnownField = KnownField::new(&BUFFER, "address");
static BUFFER_CAPACITY: KnownField = KnownField::new(&BUFFER, "capacity");

/// A `ByteBuffer` over memory that is not its own.
pub fn new_direct_buffer(thread: &mut Thread, address: i64, capacity: i64) -> Result<Local> {
    let class = DIRECT_BYTE_BUFFER.get(thread)?;
    match Release::current() {
        Release::Jdk17 => thread.construct(class, "(JI)V", &[address.into(), Value::Int(capacity as i32)]),
        _ => thread.construct(class, "(JJ)V", &[address.into(), capacity.into()]),
    }
}

/// An instance of `class` on which no constructor has run.
pub fn allocate(thread: &mut Thread, class: &'static Class) -> Result<Local> {
    if class.is_primitive() {
        return Err(thread.throw_bare(&INSTANTIATION_EXCEPTION));
    } else if !class.is_instance() || class.is_interface() || class.is_abstract() {
        return Err(thread.throw(&INSTANTIATION_EXCEPTION, class));
    }
    if class == CLASS.loaded() {
        return Err(thread.throw(&ILLEGAL_ACCESS_EXCEPTION, class));
    }
    thread.initialize(class)?;
    thread.new_instance(class)
}

fn direct_buffer(thread: &Thread, buffer: Option<Local>) -> Option<Local> {
    buffer.filter(|buffer| DIRECT_BUFFER.has_instance(buffer.obj(thread)))
}

c_functions! {
    fn AllocObject(thread, class: &'static Class) -> Local {
        allocate(thread, class)
    }

    fn GetObjectClass(thread, object: Local) -> &'static Class {
        Ok(object.obj(thread).class())
    }

    fn IsInstanceOf(thread, object: Option<Local>, class: &'static Class) -> bool {
        Ok(object.is_none_or(|object| object.obj(thread).is_instance_of(class)))
    }

    fn IsVirtualThread(thread, object: Option<Local>) -> bool {
        Ok(object.is_some_and(|object| VIRTUAL_THREAD.has_instance(object.obj(thread))))
    }

    fn MonitorEnter(thread, object: Local) -> Success {
        thread.lock(object).map(|()| Success)
    }

    fn MonitorExit(thread, object: Local) -> Success {
        thread.unlock(object).map(|()| Success)
    }

    fn NewDirectByteBuffer(thread, address: i64, capacity: i64) -> Local {
        new_direct_buffer(thread, address, capacity)
    }

    fn GetDirectBufferAddress(thread, buffer: Option<Local>) -> i64 {
        let Some(buffer) = direct_buffer(thread, buffer) else { return Ok(0) };
        Ok(thread.get_field(buffer, BUFFER_ADDRESS.field())?.long())
    }

    fn GetDirectBufferCapacity(thread, buffer: Option<Local>) -> i64 {
        let Some(buffer) = direct_buffer(thread, buffer) else { return Ok(-1) };
        Ok(thread.get_field(buffer, BUFFER_CAPACITY.field())?.int().into())
    }
}

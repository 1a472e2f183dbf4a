//! What a hook decides.

use std::any::Any;
use std::time::Duration;

use crate::meta::{Field, Method};
use crate::object::{Local, Result, Value};
use crate::threads::Thread;

/// A variable within an object.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    /// An instance field.
    Field(&'static Field),
    /// An array's element. The index is in bounds.
    Element(usize),
}

/// The arguments of `System.arraycopy`.
#[derive(Clone, Copy)]
pub struct ArrayCopy {
    /// The array that is read.
    pub source: Local,
    /// Where in that.
    pub from: usize,
    /// The array that is written.
    pub target: Local,
    /// Where in that.
    pub to: usize,
    /// How many elements.
    pub count: usize,
}

/// What using a hooked object means. Each default is the plain meaning, which [`Plain`] also offers.
///
/// The runtime has made the null, bounds and store checks. Any method may block, collect and run Java code.
/// A value that it gives must have the declared type: kinds are checked, classes are the hook's duty.
pub trait Hooks: Any + Sync {
    /// Reads a field or element.
    fn get(&self, thread: &mut Thread, object: Local, place: Place) -> Result<Value> {
        thread.get_plainly(object, place)
    }

    /// Writes a field or element.
    fn put(&self, thread: &mut Thread, object: Local, place: Place, value: Value) -> Result<()> {
        thread.put_plainly(object, place, value)
    }

    /// Atomically writes `value` if the place has the bits of `expected`, and gives what it had.
    fn compare_and_exchange(
        &self,
        thread: &mut Thread,
        object: Local,
        place: Place,
        expected: Value,
        value: Value,
    ) -> Result<Value> {
        thread.compare_and_exchange_plainly(object, place, expected, value)
    }

    /// `arraylength`. Bounds are checked against the length that the array was made with.
    fn length(&self, thread: &mut Thread, array: Local) -> Result<usize> {
        Ok(array.obj(thread).declared_length())
    }

    /// Fills `buffer`, a plain array of the same class, with the elements from `start` on.
    fn read_elements(&self, thread: &mut Thread, array: Local, start: usize, buffer: Local) -> Result<()> {
        (0..buffer.obj(thread).length()).try_for_each(|index| {
            thread.scope(|thread| {
                let value = self.get(thread, array, Place::Element(start + index))?;
                thread.put_element(buffer, index as i32, value)
            })
        })
    }

    /// Overwrites the elements from `start` on with all of `buffer`, a plain array of the same class.
    fn write_elements(&self, thread: &mut Thread, array: Local, start: usize, buffer: Local) -> Result<()> {
        (0..buffer.obj(thread).length()).try_for_each(|index| {
            thread.scope(|thread| {
                let value = thread.get_element(buffer, index as i32)?;
                self.put(thread, array, Place::Element(start + index), value)
            })
        })
    }

    /// Does a whole copy between two arrays of one class with no buffer between them, or returns false. The
    /// copy is in bounds, and these are the hooks of its source, or else of its target.
    fn copy_elements(&self, _thread: &mut Thread, _copy: ArrayCopy) -> Result<bool> {
        Ok(false)
    }

    /// Runs a static method whose first argument is the hooked object; see [`Thread::offer_to_hooks`].
    fn call_static(&self, thread: &mut Thread, method: &'static Method, arguments: &[Value]) -> Result<Value> {
        thread.call_plainly(method, arguments)
    }

    /// Runs a constructor or an instance method; the receiver is the first argument.
    ///
    /// `method` is already selected, and abstract only if it is of an interface that the hook added. `Object`'s
    /// own methods never come here: they are made of the other operations.
    fn call(&self, thread: &mut Thread, method: &'static Method, arguments: &[Value]) -> Result<Value> {
        thread.call_plainly(method, arguments)
    }

    /// `monitorenter`, recursive ones too.
    fn lock(&self, thread: &mut Thread, object: Local) -> Result<()> {
        let monitor = thread.plain_monitor(object)?;
        thread.lock(monitor)
    }

    /// `monitorexit`. Returns whether the thread held the monitor.
    ///
    /// It cannot throw: the handler that `javac` puts round a `monitorexit` would repeat it for ever.
    fn unlock(&self, thread: &mut Thread, object: Local) -> bool {
        object.obj(thread).existing_monitor().is_some_and(|monitor| thread.exit_monitor(monitor))
    }

    /// `Thread.holdsLock`.
    fn holds_lock(&self, thread: &mut Thread, object: Local) -> Result<bool> {
        Ok(object.obj(thread).existing_monitor().is_some_and(|monitor| thread.holds_monitor(monitor)))
    }

    /// `Object.wait`. The hook checks that the monitor is held.
    fn wait(&self, thread: &mut Thread, object: Local, timeout: Option<Duration>) -> Result<()> {
        let monitor = thread.plain_monitor(object)?;
        thread.wait_on(monitor, timeout)
    }

    /// `Object.notify` or `notifyAll`. The hook checks that the monitor is held.
    fn notify(&self, thread: &mut Thread, object: Local, all: bool) -> Result<()> {
        let monitor = thread.plain_monitor(object)?;
        thread.notify(monitor, all)
    }

    /// `System.identityHashCode`, which must never change.
    fn identity_hash(&self, thread: &mut Thread, object: Local) -> Result<i32> {
        Ok(thread.header_hash(object.obj(thread)) as i32)
    }

    /// `Object.clone` of a `Cloneable` instance. An array's clone is always plain, since strings adopt those.
    fn clone_instance(&self, thread: &mut Thread, object: Local) -> Result<Local> {
        thread.clone_by_fields(object)
    }
}

/// The meaning that objects have without a hook, for a hook to fall through to.
pub struct Plain;

impl Hooks for Plain {}

//! The natives of `java.lang.ref`. The collector stops the world, so a referent needs no barrier.

use jvm_runtime::known::REFERENT;
use jvm_runtime::{Local, Result, Thread, has_pending_references, take_pending_references, vm};

pub fn refers_to(thread: &mut Thread, reference: Local, object: Option<Local>) -> Result<bool> {
    Ok(reference.obj(thread).get_ref(&REFERENT) == object.map(|object| object.obj(thread)))
}

pub fn clear(thread: &mut Thread, reference: Local) -> Result<()> {
    reference.obj(thread).set_ref(&REFERENT, None);
    Ok(())
}

pub fn has_pending(_: &mut Thread) -> Result<bool> {
    Ok(has_pending_references())
}

pub fn await_pending(thread: &mut Thread) -> Result<()> {
    thread.await_pending_references();
    Ok(())
}

pub fn take_pending(thread: &mut Thread) -> Result<Option<Local>> {
    Ok(take_pending_references(thread).map(|first| thread.root(first)))
}

pub fn is_finalization_enabled(_: &mut Thread) -> Result<bool> {
    Ok(vm().config.finalizes)
}

/// Only a flight recorder would want to know.
pub fn report_finalized(_: &mut Thread, _finalized: Option<Local>) -> Result<()> {
    Ok(())
}

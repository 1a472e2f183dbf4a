//! The call instructions.

use std::sync::atomic::Ordering::Relaxed;

use jvm_classfile::{BasicType, InvokeKind, Kind};
use jvm_heap::Ref;
use jvm_runtime::resolve::Callee;
use jvm_runtime::{Body, CallLink, Class, Method, Result, Thread};

use crate::activation::{Start, activate};
use crate::cursor::Cursor;
use crate::dispatch::Reference;

impl Cursor<'_> {
    #[inline(always)]
    pub fn invoke(&mut self, thread: &mut Thread, kind: InvokeKind) -> Result<()> {
        self.save();
        let (class, index) = (self.class(), self.u16_at(1));
        let method = match class
            .resolved_callee(kind, index)
            .map_or_else(|| thread.resolve_call(class, kind, index), Ok)?
        {
            Callee::Direct(method) if kind == InvokeKind::Static => {
                self.initialize(thread, method.class()).map(|()| method)?
            }
            Callee::Special { method, interface } => {
                let receiver = self.receiver_class(thread, method)?;
                thread.check_special_receiver(interface, receiver).map(|()| method)?
            }
            Callee::Direct(method) => self.receiver_class(thread, method).map(|_| method)?,
            Callee::Virtual(method) => self.receiver_class(thread, method)?.virtual_method(method.header.table_offset),
            Callee::Interface { method, interface } => {
                let receiver = self.receiver_class(thread, method)?;
                thread.select_checked(receiver, method, interface)?
            }
            Callee::Linked(link) => {
                self.non_null(thread, usize::from(link.method.argument_slots) - usize::from(link.appendix.is_some()))?;
                self.push_appendix(link)
            }
        };
        self.call(thread, method, if kind == InvokeKind::Interface { 5 } else { 3 })
    }

    #[inline(always)]
    pub fn invoke_dynamic(&mut self, thread: &mut Thread) -> Result<()> {
        self.save();
        let (caller, index, bci) = (self.method(), self.u16_at(1), self.bci());
        let link =
            caller.resolved_dynamic(index, bci).map_or_else(|| thread.resolve_dynamic(caller, index, bci), Ok)?;
        let method = self.push_appendix(link);
        self.call(thread, method, 5)
    }

    #[inline(always)]
    fn receiver_class(&self, thread: &mut Thread, method: &Method) -> Result<&'static Class> {
        let receiver = self.non_null(thread, method.argument_slots.into())?;
        // SAFETY: read from the stack and checked just now.
        Ok(unsafe { thread.assume(receiver) }.dispatch_class())
    }

    /// Every frame has a spare slot for this.
    #[inline(always)]
    fn push_appendix(&mut self, link: &CallLink) -> &'static Method {
        if let Some(appendix) = link.appendix {
            self.push(Kind::Ref, appendix.load(Relaxed).into());
        }
        link.method
    }

    #[inline(always)]
    fn call(&mut self, thread: &mut Thread, method: &'static Method, length: isize) -> Result<()> {
        // The callee takes over the arguments before anything can collect.
        self.drop_slots(method.argument_slots.into());
        self.save();
        let arguments = self.slot(0);
        // SAFETY: the verifier has checked the arguments, and initialising a class links its supertypes.
        let result = unsafe {
            if !self.is_guest
                && method.body == Body::Bytecode
                && !method.is_guarded()
                && thread.should_interpret(method)
            {
                activate::<Reference>(thread, method, Start::Slots(arguments))
            } else {
                call_elsewhere(thread, method, |slot| *arguments.add(slot))
            }
        }?;
        self.push_result(method, result);
        self.advance(length);
        Ok(())
    }

    #[inline(always)]
    pub fn push_result(&mut self, callee: &Method, bits: u64) {
        self.push_slots(usize::from(callee.result != BasicType::Void) + usize::from(callee.result.is_wide()), bits);
    }
}

/// Calls a method through its entry: it is native, compiled or another engine's, or its receiver may be hooked.
///
/// # Safety
/// `slot` gives the slots of its arguments, and its class is linked.
#[inline(never)]
pub unsafe fn call_elsewhere(thread: &mut Thread, method: &'static Method, slot: impl Fn(usize) -> u64) -> Result<u64> {
    if method.body == Body::ObjectInit {
        // SAFETY: the caller's promise.
        return unsafe { thread.finish_construction(Ref(slot(0) as u32)) }.map(|()| 0);
    }
    pass_arguments(thread, method, slot);
    // SAFETY: the caller's promise.
    unsafe { thread.invoke(method) }
}

/// Puts the arguments of `method`, whose slots `slot` gives, where the calling convention has them.
#[inline(always)]
pub fn pass_arguments(thread: &Thread, method: &Method, slot: impl Fn(usize) -> u64) {
    let mut position = 0;
    for (place, basic_type) in thread.context.arguments.iter().zip(method.argument_types()) {
        place.set(slot(position));
        position += 1 + usize::from(basic_type.is_wide());
    }
}

//! Calls and returns between register frames. They only move on to another frame and instruction.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use jvm_abi::stub_data;
use jvm_classfile::BasicType;
use jvm_runtime::Method;

use super::machine::{Flow, Machine, Stop};
use crate::code::{ARGUMENT_GROUP, CallSite, Register, Translation};
use crate::frame::Frame;
use crate::operation::Binding;

/// How far below the newest frame the floor is put. More would keep more of each stack resident.
pub(crate) const ROOM: usize = 2 << 10;

impl Machine<'_> {
    #[inline(always)]
    pub(super) fn site(&self) -> &'static CallSite {
        self.operand(0)
    }

    /// Whether the receiver has the class in the inline cache, which is never a hooked one.
    #[inline(always)]
    fn hits_cache(&self) -> Option<bool> {
        Some(self.object(self.at.left)?.dispatch_class().id() == self.site().cached_class.load(Relaxed))
    }

    #[inline(always)]
    fn select(&self) -> Option<&'static Translation> {
        Translation::of(self.site().select(self.plain_object()?.dispatch_class())?)
    }

    #[inline(always)]
    pub(super) fn call(&mut self, binding: Binding) -> Option<Flow> {
        let known = || self.operand::<Translation>(1);
        let callee = match binding {
            Binding::Linked(true) | Binding::Member(true) if self.object(self.at.left).is_none() => return None,
            Binding::Static | Binding::Linked(_) => Some(known()).filter(|callee| !callee.method.is_guarded())?,
            Binding::Direct => self.plain_object().map(|_| known())?,
            Binding::Dispatched if self.hits_cache()? => known(),
            Binding::Dispatched => self.select()?,
            Binding::Basic => {
                let form = self.follow(self.left(), &stub_data().handle_form)?;
                self.target_of(self.follow(form, &stub_data().form_entry)?)?
            }
            Binding::Member(_) => self.target_of(self.read(self.halves()[1] as Register))?,
        };
        self.enter(callee, matches!(binding, Binding::Linked(_)))
    }

    /// Reads 32 bits of one of the objects behind a method handle.
    #[inline(always)]
    fn follow(&self, object: u64, offset: &AtomicU32) -> Option<u64> {
        Some(self.load(self.object_of(object)?.raw().address() + offset.load(Relaxed) as usize, BasicType::Int))
    }

    #[inline(always)]
    fn target_of(&self, member: u64) -> Option<&'static Translation> {
        // SAFETY: the library passes only resolved members, which hold their method's address.
        let method = unsafe { Method::at(self.follow(member, &stub_data().member_target)? as u32) };
        Translation::of(method).filter(|_| !method.is_guarded())
    }

    #[inline(always)]
    pub(super) fn call_getter(&mut self) -> Option<Flow> {
        if !self.hits_cache()? {
            return self.enter(self.select()?, false);
        }
        let address = self.object(self.at.left)?.raw().address() + self.halves()[1] as usize;
        Some(self.give(self.load(address, BasicType::Int)))
    }

    #[inline(always)]
    fn enter(&mut self, callee: &'static Translation, has_appendix: bool) -> Option<Flow> {
        // SAFETY: they are the newest frame's.
        let (site, caller) = (self.site(), unsafe { Frame::of(self.registers) });
        let address = caller.address() - callee.frame_bytes;
        if address < self.stretch.floor || self.thread.must_poll(self.stretch.floor) {
            return (callee.frame_bytes <= ROOM).then_some(Err(Stop::Grow(self.at)));
        }
        caller.shared.pc.set(site.pc as *const u8);
        caller.shared.top.set(self.registers.wrapping_add(site.top.into()));
        // SAFETY: the frame is above the floor, and has a slot for each argument. A method has an instruction.
        unsafe {
            let registers = Frame::push(address, self.thread, callee.method, Some(self.at));
            let pass = |first: usize, group: &[Register; ARGUMENT_GROUP]| {
                // Volatile, so that a few words are not handed to vector code.
                (first..).zip(group).for_each(|(slot, &from)| registers.add(slot).write_volatile(self.read(from)));
            };
            pass(0, &site.first_arguments);
            (1..).zip(site.further_arguments).for_each(|(position, group)| pass(position * ARGUMENT_GROUP, group));
            if let Some(appendix) = has_appendix.then(|| site.appendix.get()).flatten() {
                registers.add(usize::from(callee.method.argument_slots) - 1).write(appendix.load(Relaxed).into());
            }
            self.registers = registers;
            Some(self.go_to(&*callee.instructions.as_ptr()))
        }
    }

    #[inline(always)]
    pub(super) fn leave(&mut self, result: u64) -> Flow {
        // SAFETY: they are the newest frame's, and a call has an instruction after it.
        unsafe {
            let (call, registers) = Frame::of(self.registers).pop(self.thread).ok_or(Stop::Returned(result))?;
            self.registers = registers;
            self.write(call.result, result);
            self.go_to(call.next())
        }
    }
}

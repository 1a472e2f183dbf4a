//! One run of a method: making its frame, catching its exceptions, and leaving it.

use std::cell::Cell;
use std::sync::atomic::Ordering::Relaxed;

use jvm_abi::{stack_pointer, with_stack_slots};
use jvm_classfile::{Instruction, Kind};
use jvm_heap::Ref;
use jvm_runtime::{Body, FrameState, InterpretedFrame, Method, Obj, Result, Resume, Thread, Thrown};

use crate::cursor::Cursor;
use crate::values::Leave;

/// Beyond `max_stack`: room for a call's appendix, or for the unused result of a `void` call.
const SPARE_SLOTS: usize = 2;

/// Where a frame's first contents come from.
#[derive(Clone, Copy)]
pub enum Start<'a> {
    /// The arguments on an interpreted caller's operand stack.
    Slots(*const u64),
    /// The arguments of the calling convention.
    Arguments,
    /// The first of these frames. It is in a call to the second, if there is one. Each is taken and freed before any
    /// runs, because a parked continuation that is collected drops nothing on its stack.
    Resume(&'a Cell<Vec<FrameState>>),
}

/// A way of running the instructions of an [`InterpretedFrame`].
pub trait Engine {
    /// Runs from the frame's saved place until an instruction leaves it.
    ///
    /// # Safety
    /// The method is verified, and the frame's slots suit that place.
    unsafe fn run(thread: &mut Thread, frame: &InterpretedFrame) -> Leave;
}

/// Interprets `method` to its end.
///
/// # Safety
/// Its class is linked, and `start` holds current values of the right kinds.
#[inline(always)]
pub unsafe fn activate<E: Engine>(thread: &mut Thread, method: &'static Method, start: Start<'_>) -> Result<u64> {
    let (max_stack, max_locals) = method.frame_limits();
    let slot_count = max_locals + max_stack + SPARE_SLOTS;
    // A resumed method has run already and cannot overflow now. It draws on the stack's reserve.
    if !matches!(start, Start::Resume(_)) {
        thread.check_stack_at(stack_pointer() - slot_count * size_of::<u64>())?;
    }
    // SAFETY: the stack has room, and the frame is filled before anything collects.
    unsafe {
        with_stack_slots(slot_count, move |locals| {
            let left = InterpretedFrame::enter(thread, method, locals, |thread, frame| {
                frame.top.set(locals.add(max_locals));
                run::<E>(thread, frame, start)
            });
            match left {
                Leave::Returned(bits) => Ok(bits),
                Leave::Threw => Err(Thrown),
                Leave::ToCompiledLoop(entry) => thread.run_code(method, entry),
            }
        })
    }
}

/// # Safety
/// As for [`activate`].
#[inline(always)]
unsafe fn run<E: Engine>(thread: &mut Thread, frame: &InterpretedFrame, start: Start<'_>) -> Leave {
    // SAFETY: the caller's promise, and each step leaves the frame fit for its saved place.
    unsafe {
        let mut is_throwing = match start {
            Start::Resume(frames) => resume::<E>(thread, frame, frames).is_err(),
            _ => match begin(thread, frame, start) {
                Ok(()) => false,
                Err(Thrown) => return Leave::Threw,
            },
        };
        let checked_depth = (frame.method.body == Body::Checked).then(|| thread.monitor_depth());
        let left = loop {
            if is_throwing && !catch(thread, frame) {
                break Leave::Threw;
            }
            match E::run(thread, frame) {
                Leave::Threw => is_throwing = true,
                Leave::Returned(_) if checked_depth.is_some_and(|depth| thread.require_exited(depth).is_err()) => {
                    is_throwing = true
                }
                Leave::Returned(bits) => break Leave::Returned(bits),
                Leave::ToCompiledLoop(entry) => return hand_over(thread, frame, entry),
            }
        };
        if frame.method.is_synchronized() { unlock(thread, frame, left) } else { left }
    }
}

/// Takes the arguments, polls, and locks. What this throws is the caller's to catch.
///
/// # Safety
/// As for [`activate`].
#[inline(always)]
pub unsafe fn begin(thread: &mut Thread, frame: &InterpretedFrame, start: Start<'_>) -> Result<()> {
    let method = frame.method;
    // SAFETY: the arguments fit the locals. Volatile, so that a few words are not handed to `memcpy`.
    unsafe {
        if let Start::Slots(slots) = start {
            (0..method.argument_slots.into())
                .for_each(|slot| frame.locals.add(slot).write(slots.add(slot).read_volatile()));
        } else {
            let values = thread.context.arguments.iter().zip(method.argument_types());
            spread(frame.locals, values.map(|(argument, basic_type)| (argument.get(), basic_type.is_wide())));
        }
    }
    if thread.must_poll(stack_pointer()) {
        thread.poll(usize::MAX)?;
    }
    if method.is_synchronized() {
        // SAFETY: the locals start with the arguments.
        unsafe { lock(thread, frame) }?;
    }
    Ok(())
}

/// Writes values from `slot` on, leaving a gap after each wide one, and returns their end.
///
/// # Safety
/// There is room.
#[inline(always)]
unsafe fn spread(slot: *mut u64, values: impl Iterator<Item = (u64, bool)>) -> *mut u64 {
    // SAFETY: the caller's promise.
    values.fold(slot, |slot, (bits, is_wide)| unsafe {
        slot.write(bits);
        slot.add(1 + usize::from(is_wide))
    })
}

/// Takes the lock of a synchronized method.
///
/// # Safety
/// The frame's locals hold its arguments.
#[inline(never)]
pub unsafe fn lock(thread: &mut Thread, frame: &InterpretedFrame) -> Result<()> {
    // SAFETY: the caller's promise; a receiver is not null.
    unsafe {
        let object = frame.method.lock_for(|| *frame.locals);
        frame.lock.store(object.0, Relaxed);
        thread.enter_monitor(object, std::ptr::from_ref(frame) as usize)
    }
}

/// Releases the lock of a synchronized method that is left so.
#[inline(never)]
pub fn unlock(thread: &mut Thread, frame: &InterpretedFrame, left: Leave) -> Leave {
    let outcome = if let Leave::Returned(bits) = left { Ok(bits) } else { Err(Thrown) };
    // SAFETY: the frame roots its lock, and nothing has collected since the method returned.
    unsafe { thread.leave_synchronized(Ref(frame.lock.load(Relaxed)), frame.method, outcome) }
        .map_or(Leave::Threw, Leave::Returned)
}

/// Fills the frame from the first state, and finishes the call that it is in.
///
/// # Safety
/// As for [`activate`].
#[cold]
unsafe fn resume<E: Engine>(
    thread: &mut Thread,
    frame: &InterpretedFrame,
    frames: &Cell<Vec<FrameState>>,
) -> Result<()> {
    let mut callees = frames.take();
    let state = callees.remove(0);
    let callee = callees.first().map(|callee| callee.method);
    frames.set(if callee.is_some() { callees } else { Vec::new() });
    let code = frame.method.code();
    assert!(state.locals.len() <= code.max_locals.into());
    frame.pc.set(&code.bytecode[state.bci]);
    frame.lock.store(state.lock.0, Relaxed);
    // SAFETY: the caller's promise.
    unsafe {
        spread(frame.locals, state.locals.into_iter().map(|bits| (bits, false)));
        frame.top.set(spread(frame.top.get(), state.operands.into_iter()));
        let mut cursor = Cursor::restore(frame);
        match (callee, state.resume) {
            (Some(callee), _) => cursor.push_result(callee, activate::<E>(thread, callee, Start::Resume(frames))?),
            (None, Resume::At) => return Ok(()),
            (None, Resume::Throwing) => return Err(Thrown),
            (None, Resume::After) => {}
        }
        cursor.advance((Instruction::decode(code.bytecode, state.bci).1 - state.bci) as isize);
        cursor.save();
    }
    Ok(())
}

/// Moves to the handler of the exception in flight, if the method has one.
#[cold]
pub fn catch(thread: &mut Thread, frame: &InterpretedFrame) -> bool {
    frame.top.set(frame.locals.wrapping_add(frame.method.frame_limits().1));
    thread.find_handler(frame.method, frame.bci()).is_some_and(|handler| {
        frame.pc.set(frame.method.bytecode_start().wrapping_add(handler));
        // SAFETY: a handler starts with the exception as its only operand.
        let mut cursor = unsafe { Cursor::restore(frame) };
        cursor.push(Kind::Ref, Obj::bits(thread.take_exception()));
        cursor.save();
        true
    })
}

/// Readies the frame and the arguments as `Compiler::loop_entry` wants them.
#[cold]
fn hand_over(thread: &Thread, frame: &InterpretedFrame, entry: usize) -> Leave {
    let operands = frame.locals.wrapping_add(frame.method.frame_limits().1);
    let kinds = (frame.top.get() != operands).then(|| frame.method.slot_kinds().at(frame.bci())).flatten();
    let kinds = kinds.map_or(Vec::new(), |kinds| kinds.stack);
    let mut slot = 0;
    for (position, kind) in kinds.iter().enumerate() {
        // SAFETY: both are among the operands.
        unsafe { operands.add(position).write(operands.add(slot).read()) };
        slot += kind.slots();
    }
    let arguments = [frame.locals as u64, kinds.len() as u64, frame.lock.load(Relaxed).into()];
    thread.context.arguments.iter().zip(arguments).for_each(|(place, bits)| place.set(bits));
    Leave::ToCompiledLoop(entry)
}

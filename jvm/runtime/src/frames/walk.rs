//! Walking a thread's stack, the newest frame first. The thread is the current one, or stopped.

use std::marker::PhantomData;
use std::slice;

use jvm_abi::{Anchor, AnchorKind, CompiledFrame, Exit};
use jvm_classfile::Kind;
use jvm_heap::Slot;

use super::rust_frames::{InterpretedFrame, NativeFrame};
use crate::meta::{Body, Class, Method};
use crate::object::Obj;
use crate::plugins::CompiledCode;
use crate::threads::Thread;
use crate::vm::vm;

/// One call of a method, whichever engine runs it and whether or not it is inlined.
#[derive(Clone, Copy)]
pub struct Activation {
    /// The method.
    pub method: &'static Method,
    /// The position in its declared code; 0 in a native method.
    pub bci: usize,
    /// The address of its frame. A lock entry's frame is at or just below that of the method that took it.
    pub frame: usize,
}

/// A link in a thread's chain of anchors; see [`Thread::crossings`].
#[derive(Clone, Copy)]
pub enum Crossing {
    /// An interpreter runs this method.
    Interpreted(&'static Method),
    /// This native method runs.
    Native(&'static Method),
    /// This frame, if any, has called Rust.
    Exit(Option<CompiledFrame>),
}

enum Frame<'t> {
    Interpreted(&'t InterpretedFrame),
    Native(&'t NativeFrame),
    Compiled(CompiledFrame),
}

/// What an anchor starts.
enum Anchored<'t> {
    Interpreted(&'t InterpretedFrame),
    Native(&'t NativeFrame),
    Exit(&'t Exit),
}

/// A thread's chain, from this anchor on.
struct Anchors<'t>(*const Anchor, PhantomData<&'t Thread>);

impl<'t> Iterator for Anchors<'t> {
    type Item = Anchored<'t>;

    #[inline]
    fn next(&mut self) -> Option<Anchored<'t>> {
        let start = self.0;
        // SAFETY: linked anchors are alive, and each starts the structure that its kind names.
        unsafe {
            let anchor = start.as_ref()?;
            self.0 = anchor.previous;
            Some(match anchor.kind {
                AnchorKind::Interpreted => Anchored::Interpreted(&*start.cast()),
                AnchorKind::Native => Anchored::Native(&*start.cast()),
                AnchorKind::Exit => Anchored::Exit(&*start.cast()),
            })
        }
    }
}

struct Frames<'t> {
    anchors: Anchors<'t>,
    compiled: Option<CompiledFrame>,
    /// The thread whose frames follow.
    next_thread: Option<&'t Thread>,
}

impl<'t> Iterator for Frames<'t> {
    type Item = Frame<'t>;

    fn next(&mut self) -> Option<Frame<'t>> {
        loop {
            if let Some(frame) = self.compiled {
                self.compiled = frame.caller();
                return Some(Frame::Compiled(frame));
            }
            match self.anchors.next() {
                Some(Anchored::Interpreted(frame)) => return Some(Frame::Interpreted(frame)),
                Some(Anchored::Native(frame)) => return Some(Frame::Native(frame)),
                Some(Anchored::Exit(exit)) => self.compiled = exit.caller(),
                None => *self = self.next_thread?.calling_frames(),
            }
        }
    }
}

pub(crate) fn code_of(frame: CompiledFrame) -> &'static dyn CompiledCode {
    let code = vm().compiler.and_then(|compiler| compiler.code_at(frame.return_address()));
    code.unwrap_or_else(|| panic!("no code returns to {:#x}", frame.return_address()))
}

/// Visits the unloadable classes that a frame needs.
pub(crate) fn visit_classes_of(frame: CompiledFrame, visit: &mut dyn FnMut(&'static Class)) {
    let code = code_of(frame);
    code.activations(frame, &mut |method, _| visit_if_unloadable(method.class(), visit));
    code.classes().iter().for_each(|class| visit_if_unloadable(class, visit));
}

fn visit_if_unloadable(class: &'static Class, visit: &mut dyn FnMut(&'static Class)) {
    if !class.owner.is_permanent() {
        visit(class);
    }
}

impl InterpretedFrame {
    fn visit_locals(&self, visit: &mut dyn FnMut(u16, &Slot)) {
        self.method.with_reference_map(self.bci(), |locals, _| {
            // SAFETY: the map's slots are within the frame.
            locals.iter().for_each(|&local| visit(local, unsafe { &*self.locals.add(local.into()).cast() }));
        });
    }

    fn visit_references(&self, visit: &mut dyn FnMut(&[Slot])) {
        visit(slice::from_ref(&self.lock));
        // SAFETY: the map's slots are within the frame, and a reference is the low half of its own.
        self.method.with_reference_map(self.bci(), |locals, operands| unsafe {
            let mut visit_slot = |slot: *mut u64| visit(slice::from_ref(Slot::from_ptr(slot.cast())));
            locals.iter().for_each(|&local| visit_slot(self.locals.add(local.into())));
            let mut operand = self.locals.add(self.method.frame_limits().1);
            for &kind in operands {
                if kind == Kind::Ref && operand < self.top.get() {
                    visit_slot(operand);
                }
                operand = operand.add(kind.slots());
            }
        });
    }
}

impl Thread {
    #[inline]
    fn anchors(&self) -> Anchors<'_> {
        Anchors(self.context.anchor.get(), PhantomData)
    }

    fn frames(&self) -> Frames<'_> {
        Frames { anchors: self.anchors(), compiled: None, next_thread: None }
    }

    /// Its frames, and those of a continuation's parents as far as they belong to the same Java thread.
    fn calling_frames(&self) -> Frames<'_> {
        Frames { next_thread: self.parent().filter(|_| !self.is_virtual_thread()), ..self.frames() }
    }

    /// The references that were passed to the native method that is running, if one is.
    pub(crate) fn native_references(&self) -> impl Iterator<Item = Obj<'_>> {
        let frame =
            self.frames().next().and_then(|frame| if let Frame::Native(frame) = frame { Some(frame) } else { None });
        frame.into_iter().flat_map(NativeFrame::references).filter_map(|slot| self.load(slot))
    }

    /// Its anchors, the newest first. It neither locks nor allocates, so a signal handler on this thread may ask.
    pub fn crossings(&self) -> impl Iterator<Item = Crossing> {
        self.anchors().map(|anchored| match anchored {
            Anchored::Interpreted(frame) => Crossing::Interpreted(frame.method),
            Anchored::Native(frame) => Crossing::Native(frame.method),
            Anchored::Exit(exit) => Crossing::Exit(exit.caller()),
        })
    }

    /// The exit by which compiled code has called Rust, and any native method that it runs, if there is no other frame.
    #[inline]
    pub(crate) fn sole_exit(&self) -> Option<(&Exit, Option<&'static Method>)> {
        let mut anchors = self.anchors();
        let (anchor, native) = match anchors.next()? {
            Anchored::Native(frame) => (anchors.next()?, Some(frame.method)),
            anchor => (anchor, None),
        };
        let Anchored::Exit(exit) = anchor else { return None };
        (anchors.next().is_none() && exit.caller().is_some()).then_some((exit, native))
    }

    /// Its frames of compiled code.
    pub fn compiled_frames(&self) -> impl Iterator<Item = CompiledFrame> {
        self.frames().filter_map(|frame| if let Frame::Compiled(frame) = frame { Some(frame) } else { None })
    }

    /// The methods that it is running, the newest first, hidden ones included.
    pub fn activations(&self) -> impl Iterator<Item = Activation> {
        let (mut frames, mut inlined) = (self.calling_frames(), std::collections::VecDeque::new());
        let at = |method: &'static Method, bci, frame| Activation { method, bci: method.declared_bci(bci), frame };
        std::iter::from_fn(move || {
            // Most frames stand for one method, and leave the queue unallocated.
            let mut newest = inlined.pop_front();
            while newest.is_none() {
                match frames.next()? {
                    Frame::Interpreted(frame) => {
                        newest = Some(at(frame.method, frame.bci(), frame as *const _ as usize))
                    }
                    Frame::Native(frame) => newest = Some(at(frame.method, 0, frame as *const _ as usize)),
                    Frame::Compiled(frame) => code_of(frame).activations(frame, &mut |method, bci| {
                        let activation = at(method, bci, frame.place());
                        if newest.is_none() { newest = Some(activation) } else { inlined.push_back(activation) }
                    }),
                }
            }
            newest
        })
    }

    /// The running [`Body::Inspected`] methods, the newest first, each with what it holds in the reference `locals`.
    pub fn inspect<const COUNT: usize>(
        &self,
        locals: [u16; COUNT],
    ) -> impl Iterator<Item = (&'static Method, [Option<Obj<'_>>; COUNT])> {
        self.calling_frames().filter_map(move |frame| {
            let mut objects = [None; COUNT];
            let mut note = |local: u16, slot: &Slot| {
                locals.iter().position(|&wanted| wanted == local).inspect(|&place| objects[place] = self.load(slot));
            };
            let method = match frame {
                Frame::Interpreted(frame) if frame.method.body == Body::Inspected => {
                    frame.visit_locals(&mut note);
                    frame.method
                }
                Frame::Compiled(frame) => code_of(frame).inspect(frame, &mut note)?,
                _ => return None,
            };
            Some((method, objects))
        })
    }

    /// Visits the unloadable classes that its frames need.
    pub(crate) fn visit_running_classes(&self, visit: &mut dyn FnMut(&'static Class)) {
        for frame in self.frames() {
            match frame {
                Frame::Interpreted(InterpretedFrame { method, .. }) | Frame::Native(NativeFrame { method, .. }) => {
                    visit_if_unloadable(method.class(), visit)
                }
                Frame::Compiled(frame) => visit_classes_of(frame, visit),
            }
        }
    }

    pub(crate) fn visit_roots(&self, visit: &mut dyn FnMut(&[Slot])) {
        self.visit_own_roots(visit);
        for frame in self.frames() {
            match frame {
                Frame::Interpreted(frame) => frame.visit_references(visit),
                Frame::Compiled(frame) => code_of(frame).references(frame, visit),
                Frame::Native(frame) => frame.references().for_each(|slot| visit(slice::from_ref(slot))),
            }
        }
    }
}

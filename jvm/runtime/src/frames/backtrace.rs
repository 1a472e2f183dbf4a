//! What a throwable remembers of the stack.
//!
//! `Throwable.backtrace` is an `int[]`: a flag, then a method and a bci for each frame. If some of the classes
//! can be unloaded, it is an `Object[]` of that array and their mirrors.

use super::walk::Activation;
use crate::classes::known::{OBJECT, THROWABLE_BACKTRACE, THROWABLE_DEPTH};
use crate::meta::{Class, Method};
use crate::object::{Local, Obj, Result};
use crate::threads::Thread;
use crate::vm::vm;

/// The frames that a throwable recorded. Their methods stay loaded while it lives.
#[derive(Clone, Copy)]
pub struct Backtrace<'t>(&'t [u32]);

impl<'t> Backtrace<'t> {
    /// Reads the value of a `backtrace` field.
    pub fn new(backtrace: Obj<'t>) -> Self {
        let holds_mirrors = backtrace.class().component() == Some(OBJECT.loaded());
        Self(if holds_mirrors { backtrace.element(0) } else { Some(backtrace) }.map_or(&[0], Obj::elements))
    }

    /// That of a throwable, if it has one.
    pub fn of(throwable: Obj<'t>) -> Option<Self> {
        throwable.get_ref(&THROWABLE_BACKTRACE).map(Self::new)
    }

    /// Whether the method that made the throwable is hidden, and so not the first frame.
    pub fn top_is_hidden(self) -> bool {
        self.0[0] != 0
    }

    /// Each method with the bci in its declared code, the newest first.
    pub fn frames(self) -> impl ExactSizeIterator<Item = (&'static Method, usize)> + use<'t> {
        // SAFETY: only `new_backtrace` makes these arrays, and it keeps the methods loaded.
        self.0[1..].as_chunks().0.iter().map(|&[method, bci]| (unsafe { Method::at(method) }, bci as usize))
    }
}

impl Thread {
    /// `Throwable.fillInStackTrace`.
    pub fn fill_backtrace(&mut self, throwable: Local) -> Result<()> {
        let class = throwable.obj(self).class();
        let is_own = |at: &Activation, name: &[u8]| at.method.name() == name && class.is_subtype_of(at.method.class());
        let callers = self.activations().skip_while(|at| is_own(at, b"fillInStackTrace"));
        let words = Self::record(callers.skip_while(|at| is_own(at, b"<init>")));
        self.scope(|thread| {
            let backtrace = thread.new_backtrace(&words)?;
            throwable.obj(thread).set_ref(&THROWABLE_BACKTRACE, backtrace.obj(thread));
            throwable.obj(thread).set(&THROWABLE_DEPTH, words.len() as i32 / 2);
            Ok(())
        })
    }

    fn record(activations: impl Iterator<Item = Activation>) -> Vec<u32> {
        let mut activations = activations.peekable();
        let mut words = Vec::with_capacity(128);
        words.push(activations.peek().is_some_and(|top| top.method.is_hidden).into());
        let shown = activations.filter(|at| !at.method.is_hidden).take(vm().config.trace_limit());
        shown.for_each(|at| words.extend([at.method.address(), at.bci as u32]));
        words
    }

    /// The methods in `words` are running on this thread.
    fn new_backtrace(&mut self, words: &[u32]) -> Result<Local> {
        let array = self.new_array_of(words)?;
        let classes = Backtrace(words).frames().map(|(method, _)| method.class());
        let mut unloadable: Vec<&Class> = classes.filter(|class| !class.owner.is_permanent()).collect();
        unloadable.dedup_by_key(|class| class.owner.id);
        if unloadable.is_empty() {
            return Ok(array);
        }
        let held: Vec<Local> = [array].into_iter().chain(unloadable.into_iter().map(Class::mirror)).collect();
        self.new_object_array(OBJECT.loaded(), held, |_, object| Ok(Some(object)))
    }
}

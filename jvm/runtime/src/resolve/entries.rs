//! What a class's constants have resolved to.
//!
//! Each constant has a word: 0 until it is resolved, and then the address of its class, field, method, root
//! or value, with a tag in the two low bits. The first result stands, a failure too.

use std::sync::atomic::Ordering::{AcqRel, Acquire};

use jvm_heap::Slot;

use crate::classes::known::{THROWABLE_CAUSE, THROWABLE_MESSAGE};
use crate::exceptions::LINKAGE;
use crate::meta::{Addr, Class, address_of};
use crate::object::{Result, Thrown};
use crate::threads::Thread;

/// What the address in a word is that of.
#[derive(Clone, Copy)]
pub(super) enum Tag {
    /// What the constant's kind implies.
    Plain,
    /// A root that holds the `LinkageError`.
    Failure,
    /// The `CallLink` of a signature-polymorphic method.
    Link,
}

const TAG_MASK: u32 = 3;

impl Class {
    /// # Safety
    /// A `T` is what constant `index` has under this tag.
    #[inline(always)]
    pub(super) unsafe fn entry<T>(&self, index: u16, tag: Tag) -> Option<&'static T> {
        let word = self.resolved[usize::from(index)].load(Acquire) ^ tag as u32;
        // SAFETY: the caller's promise.
        if word & TAG_MASK == 0 { unsafe { Addr::at(word) } } else { None }
    }

    /// Records the outcome for `index`, unless another thread was first.
    pub(super) fn publish<T>(&self, index: u16, tag: Tag, item: &'static T) {
        let _another_was_first =
            self.resolved[usize::from(index)].compare_exchange(0, address_of(item) | tag as u32, AcqRel, Acquire);
    }
}

impl Thread {
    /// Gives what `known` finds for a constant, after running `resolve` to publish it if that is not yet done.
    pub(super) fn resolve_once<R>(
        &mut self,
        class: &'static Class,
        index: u16,
        known: impl Fn() -> Option<R>,
        resolve: impl FnOnce(&mut Thread) -> Result<()>,
    ) -> Result<R> {
        if class.resolved[usize::from(index)].load(Acquire) == 0
            && let Err(thrown) = self.scope(resolve)
        {
            let failure = self.keep_failure(class, thrown)?;
            class.publish(index, Tag::Failure, failure);
            // SAFETY: a failure is a root, whatever the constant.
            if unsafe { class.entry::<Slot>(index, Tag::Failure) }.is_some_and(|kept| std::ptr::eq(kept, failure)) {
                return Err(thrown);
            }
            self.take_exception();
        }
        known().ok_or_else(|| {
            // SAFETY: as above.
            self.repeat_failure(unsafe { class.entry(index, Tag::Failure) }.expect("the constant failed"))
        })
    }

    /// Roots the exception in flight, if it is one that a site must throw every time.
    pub(super) fn keep_failure(&self, class: &Class, thrown: Thrown) -> Result<&'static Slot> {
        let error = self.pending_exception().filter(|&error| LINKAGE.has_instance(error)).ok_or(thrown)?;
        Ok(class.owner.new_root(error.raw()))
    }

    /// Throws the like of an earlier error, with a stack trace of its own.
    pub(super) fn repeat_failure(&mut self, failure: &Slot) -> Thrown {
        self.throw_made(|thread| {
            let error = thread.load(failure).expect("a failure is kept");
            if error.class().declared_method(b"<init>", b"(Ljava/lang/String;)V").is_none() || !error.class().is_trusted
            {
                return Ok(thread.root(error));
            }
            let message = error.get_ref(&THROWABLE_MESSAGE).map(|message| thread.root(message));
            let cause = error.get_ref(&THROWABLE_CAUSE).filter(|&cause| cause != error).map(|cause| thread.root(cause));
            let again = thread.new_exception(error.class(), message, None)?;
            cause.inspect(|cause| again.obj(thread).set_ref(&THROWABLE_CAUSE, cause.obj(thread)));
            Ok(again)
        })
    }
}

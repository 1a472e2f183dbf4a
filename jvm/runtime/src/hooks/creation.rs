//! `new` and the array creations, which a thread can hand to a hook.

use std::rc::Rc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use super::creation_hook::{Creation, CreationHook};
use crate::meta::{Class, Method};
use crate::object::{Obj, Result};
use crate::threads::Thread;
use crate::vm::vm;

static WAS_EVER_SET: AtomicBool = AtomicBool::new(false);

/// Whether any thread may have a creation hook by now.
pub(super) fn has_creation_hooks() -> bool {
    WAS_EVER_SET.load(SeqCst)
}

impl Method {
    /// Whether a [`CreationHook`] hears when this method makes an instance of `class`.
    pub fn offers_creation(&self, class: &'static Class) -> bool {
        // Reflection's generated accessors have loaders of their own.
        let is_library = self.class().loader.is_privileged() || self.class().skips_access_checks;
        !is_library && !class.is_hidden && class.is_hookable()
    }
}

impl Thread {
    /// Sets this thread's creation hook, and returns the one that it had. The first call may collect.
    pub fn set_creation_hook(&mut self, hook: Option<Rc<dyn CreationHook>>) -> Option<Rc<dyn CreationHook>> {
        if hook.is_some() {
            if !has_creation_hooks() {
                self.stop_world_to_invalidate(|world| {
                    WAS_EVER_SET.store(true, SeqCst);
                    vm().compiler.inspect(|compiler| compiler.hooks_changed(world));
                });
            }
            self.context.tlab.reset();
        }
        self.context.has_creation_hook.set(hook.is_some());
        self.creation_hooks.current.replace(hook)
    }

    /// Runs `body` with no creation hook.
    #[inline]
    pub fn without_creation_hook<R>(&mut self, body: impl FnOnce(&mut Thread) -> R) -> R {
        let suspended = self.set_creation_hook(None);
        self.creation_hooks.suspended.get_mut().push(suspended);
        let result = body(self);
        let suspended = self.creation_hooks.suspended.get_mut().pop().flatten();
        self.set_creation_hook(suspended);
        result
    }

    /// Runs `body` with the hook that was last put aside: for a hook that falls through to the program's code.
    pub fn with_suspended_creation_hook<R>(&mut self, body: impl FnOnce(&mut Thread) -> R) -> R {
        let Some(suspended) = self.creation_hooks.suspended.get_mut().pop() else { return body(self) };
        let own = self.set_creation_hook(suspended);
        let result = body(self);
        let suspended = self.set_creation_hook(own);
        self.creation_hooks.suspended.get_mut().push(suspended);
        result
    }

    /// What the hook makes for the bytecode that is running, as bits.
    #[cold]
    fn offer_creation(&mut self, class: &'static Class, lengths: &[i32]) -> Result<Option<u64>> {
        let creator = self.activations().next().map(|activation| activation.method);
        let creator =
            creator.filter(|creator| creator.offers_creation(class) && lengths.iter().all(|&length| length >= 0));
        let (Some(creator), Some(hook)) = (creator, self.creation_hooks.current.borrow().clone()) else {
            return Ok(None);
        };
        self.check_stack()?;
        self.scope(|thread| {
            let made =
                thread.without_creation_hook(|thread| hook.create(thread, Creation { class, lengths, creator }))?;
            let made = made.map(|made| made.obj(thread));
            assert!(made.is_none_or(|made| made.class() == class), "a hook made something else than a {class}");
            Ok(made.map(Obj::bits))
        })
    }

    #[inline(always)]
    fn create(
        &mut self,
        class: &'static Class,
        lengths: &[i32],
        plain: impl FnOnce(&mut Thread) -> Result<u64>,
    ) -> Result<u64> {
        let hooked = if self.context.has_creation_hook.get() { self.offer_creation(class, lengths)? } else { None };
        hooked.map_or_else(|| plain(self), Ok)
    }

    /// The bits that `new` pushes, for a class that is initialised.
    #[inline]
    pub fn create_instance(&mut self, class: &'static Class) -> Result<u64> {
        self.create(class, &[], |thread| thread.allocate_instance(class).map(Obj::bits))
    }

    /// The bits that `newarray` or `anewarray` pushes, for this array class.
    #[inline]
    pub fn create_array(&mut self, class: &'static Class, length: i32) -> Result<u64> {
        self.create(class, &[length], |thread| thread.allocate_array(class, length).map(Obj::bits))
    }

    /// The bits that `multianewarray` pushes.
    pub fn create_multi_array(&mut self, class: &'static Class, lengths: &[i32]) -> Result<u64> {
        self.create(class, lengths, |thread| {
            thread.scope(|thread| thread.new_multi_array(class, lengths).map(|array| Obj::bits(array.obj(thread))))
        })
    }
}

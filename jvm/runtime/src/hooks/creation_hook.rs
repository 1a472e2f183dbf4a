//! What a thread can hand its creations to.

use std::cell::RefCell;
use std::rc::Rc;

use crate::meta::{Class, Method};
use crate::object::{Local, Result};
use crate::threads::Thread;

/// An object that a bytecode is about to make.
#[derive(Clone, Copy)]
pub struct Creation<'a> {
    /// Its class, which is hookable and initialised.
    pub class: &'static Class,
    /// An array's lengths, the outermost first and none negative. Empty for `new`.
    pub lengths: &'a [i32],
    /// The method that makes it.
    pub creator: &'static Method,
}

/// Decides what a thread's creations give.
///
/// It hears only of application code, and never during class loading, class initialisation or its own run:
/// what the library and the VM make for themselves must stay plain.
pub trait CreationHook {
    /// An object of that very class, or `None` for a plain one. After a `new`, the constructor is called on it.
    fn create(&self, thread: &mut Thread, creation: Creation<'_>) -> Result<Option<Local>>;
}

/// A thread's creation hooks.
#[derive(Default)]
pub(crate) struct CreationHooks {
    pub(super) current: RefCell<Option<Rc<dyn CreationHook>>>,
    /// What each [`Thread::without_creation_hook`] that is running has put aside.
    pub(super) suspended: RefCell<Vec<Option<Rc<dyn CreationHook>>>>,
}

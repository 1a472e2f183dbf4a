//! The objects that stand for classes and loaders, and the way back from them.

use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;

use super::known::{CLASS, CLASS_ADDRESS, CLASS_OWNER, KnownField, LOADER_ADDRESS, LOADER_OWNER};
use crate::meta::{Addr, Class, Loader, LoaderRole, address_of, globals};
use crate::object::{Local, Obj, Result};
use crate::threads::Thread;
use crate::vm::vm;

static PROTECTION_DOMAIN: KnownField = KnownField::new(&CLASS, "protectionDomain");

impl Class {
    /// Its `Class` object. This root is its owner's, so it does not keep an unloadable class alive.
    #[inline]
    pub fn mirror(&self) -> Local {
        Local::in_root(self.mirror_slot()).expect("a class has a mirror")
    }

    /// Its `ProtectionDomain`. An array class has none.
    pub fn protection_domain<'t>(&'static self, thread: &'t Thread) -> Option<Obj<'t>> {
        self.mirror().obj(thread).get_ref(&PROTECTION_DOMAIN)
    }
}

impl Obj<'_> {
    /// The class that this `Class` object stands for.
    #[inline]
    pub fn as_class(self) -> &'static Class {
        // SAFETY: only `bind_mirror` writes the field, and the mirror keeps the class loaded.
        unsafe { Addr::at(self.get(&CLASS_ADDRESS)) }.expect("a mirror has a class")
    }
}

impl Loader {
    /// The VM's side of a `ClassLoader`, made on first use; the boot loader for null.
    pub fn of(object: Option<Obj<'_>>) -> &'static Loader {
        static MAKING: Mutex<()> = Mutex::new(());
        let Some(object) = object else { return Loader::boot() };
        // SAFETY: the field is written only below, and the object keeps its loader's owner alive.
        let existing = || unsafe { Addr::at(object.get(&LOADER_ADDRESS)) };
        existing().unwrap_or_else(|| {
            let _guard = MAKING.lock().unwrap();
            existing().unwrap_or_else(|| {
                let role = vm().library.loader_role(object);
                let owner = if role == LoaderRole::Custom { globals().new_owner() } else { globals().permanent() };
                let loader = Loader::new(owner, role, object.raw());
                object.set(&LOADER_OWNER, owner.id);
                object.set(&LOADER_ADDRESS, address_of(loader));
                loader
            })
        })
    }
}

impl Thread {
    /// A blank mirror, or `None` while `Class` itself is being loaded.
    pub(super) fn new_mirror(&mut self) -> Result<Option<Local>> {
        CLASS.if_loaded().map(|class| self.new_instance(class)).transpose()
    }

    pub(super) fn bind_mirror(&self, class: &'static Class, mirror: Obj<'_>, protection_domain: Option<Local>) {
        mirror.set(&CLASS_ADDRESS, class.id());
        mirror.set(&CLASS_OWNER, class.owner.id);
        mirror.set_ref(&PROTECTION_DOMAIN, protection_domain.map(|domain| domain.obj(self)));
        class.mirror_slot().store(mirror.raw().0, Relaxed);
        vm().library.describe_mirror(self, class, mirror);
    }

    pub(super) fn create_mirror(&mut self, class: &'static Class) -> Result<()> {
        self.scope(|thread| {
            let mirror = thread.new_instance(CLASS.loaded())?;
            thread.bind_mirror(class, mirror.obj(thread), None);
            Ok(())
        })
    }

    /// Catches up with the classes that were loaded before `Class`.
    pub(super) fn create_missing_mirrors(&mut self) -> Result<()> {
        globals().permanent().classes().try_for_each(|class| self.create_mirror(class))
    }
}

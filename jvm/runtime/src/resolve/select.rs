//! Selecting the method that a receiver runs (JVMS 5.4.6). Each class remembers its answers to interface calls.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};

use jvm_abi::{SELECTION_HASH, SelectionTable};
use jvm_classfile::{descriptor, mutf8, opcode};

use crate::exceptions::{ABSTRACT_METHOD, ILLEGAL_ACCESS, INCOMPATIBLE_CLASS_CHANGE};
use crate::meta::{Addr, Class, Method};
use crate::object::{Result, Thrown};
use crate::threads::Thread;

const FIRST_CAPACITY: usize = 8;
const ENTRY_BYTES: usize = size_of::<AtomicU64>();

/// A class's table. Readers take no lock, so a table that is outgrown stays where it is.
#[derive(Clone, Copy)]
struct Selections(&'static SelectionTable);

impl Selections {
    #[inline]
    fn of(class: &Class) -> Self {
        Self(Addr::promised(class.header.selections.load(Ordering::Acquire)).get())
    }

    fn with_capacity(class: &Class, capacity: usize) -> Self {
        let place = class.owner.allocate(size_of::<SelectionTable>() + capacity * ENTRY_BYTES, ENTRY_BYTES)
            as *mut SelectionTable;
        // SAFETY: allocated just now, with zeroed entries after it.
        unsafe {
            place.write(SelectionTable { mask: ((capacity - 1) * ENTRY_BYTES) as u32, used: AtomicU32::new(0) });
            Self(&*place)
        }
    }

    #[inline]
    fn entries(self) -> &'static [AtomicU64] {
        let first = (self.0 as *const SelectionTable as usize + size_of::<SelectionTable>()) as *const AtomicU64;
        // SAFETY: this many entries follow the table's head.
        unsafe { std::slice::from_raw_parts(first, self.0.mask as usize / ENTRY_BYTES + 1) }
    }

    /// The entry for `key`, or the free one where it would go. `Stub::SelectInterface` probes the same way.
    #[inline]
    fn entry(self, key: u32) -> (&'static AtomicU64, u64) {
        let mut offset = key.wrapping_mul(SELECTION_HASH) >> 16;
        loop {
            offset &= self.0.mask;
            let entry = &self.entries()[offset as usize / ENTRY_BYTES];
            let word = entry.load(Ordering::Acquire);
            if word as u32 == key || word == 0 {
                return (entry, word);
            }
            offset += ENTRY_BYTES as u32;
        }
    }

    fn add(self, word: u64) {
        self.entry(word as u32).0.store(word, Ordering::Release);
        self.0.used.fetch_add(1, Ordering::Relaxed);
    }
}

impl Method {
    /// Whether selecting it fails to prove that a receiver implements `interface`. It proves that only of its own.
    pub fn leaves_unproved(&self, interface: &Class) -> bool {
        interface != self.class() || self.is_private()
    }

    /// Whether a call through an interface must refuse what a virtual table has for it, one of `Object`'s (JVMS 6.5).
    #[inline(always)]
    fn is_narrowed_by(&self, selected: &Method) -> bool {
        self.header.table_offset != 0 && !selected.is_public()
    }
}

impl Class {
    /// What its instances run for `method`, if that is known without a search. It is of a supertype.
    #[inline]
    pub fn known_selection(&self, method: &'static Method) -> Option<&'static Method> {
        if method.header.table_offset != 0 {
            Some(self.virtual_method(method.header.table_offset))
        } else if !method.class().is_interface() || method.is_private() {
            Some(method)
        } else {
            // SAFETY: the high half is 0, or a method of this class or of a supertype.
            unsafe { Addr::at((Selections::of(self).entry(method.address()).1 >> 32) as u32) }
        }
    }

    /// What [`Thread::select_checked`] gives, if that is known without a search and throws nothing.
    #[inline(always)]
    pub fn known_checked_selection(&self, method: &'static Method, interface: &Class) -> Option<&'static Method> {
        let selected = self.is_subtype_of(interface).then(|| self.known_selection(method))?;
        selected.filter(|selected| !method.is_narrowed_by(selected))
    }

    fn remember_selection(&self, method: &Method, selected: &Method) {
        static WRITING: Mutex<()> = Mutex::new(());
        let _guard = WRITING.lock().unwrap();
        let mut table = Selections::of(self);
        if 2 * (table.0.used.load(Ordering::Relaxed) as usize + 1) > table.entries().len() {
            let old = table.entries();
            table = Selections::with_capacity(self, (2 * old.len()).max(FIRST_CAPACITY));
            old.iter()
                .map(|entry| entry.load(Ordering::Relaxed))
                .filter(|&word| word != 0)
                .for_each(|word| table.add(word));
        }
        table.add(u64::from(selected.address()) << 32 | u64::from(method.address()));
        self.header.selections.store(table.0 as *const SelectionTable as u32, Ordering::Release);
    }
}

impl Thread {
    /// What instances of `class` run for the instance method `method`. It collects only if it throws.
    #[inline]
    pub fn select(&mut self, class: &'static Class, method: &'static Method) -> Result<&'static Method> {
        class.known_selection(method).map_or_else(|| self.select_by_search(class, method), Ok)
    }

    /// [`Thread::select`] for a call through `interface`, which the verifier has not held the receiver to.
    #[inline]
    pub fn select_checked(
        &mut self,
        class: &'static Class,
        method: &'static Method,
        interface: &Class,
    ) -> Result<&'static Method> {
        if method.leaves_unproved(interface) && !class.is_subtype_of(interface) {
            return Err(self.throw_not_implemented(class, interface));
        }
        let selected = self.select(class, method)?;
        if method.is_narrowed_by(selected) { Err(self.throw_not_public(selected)) } else { Ok(selected) }
    }

    /// Checks the receiver of a [`Callee::Special`](super::Callee::Special).
    #[inline]
    pub fn check_special_receiver(&mut self, interface: &Class, receiver: &Class) -> Result<()> {
        if receiver.is_subtype_of(interface) {
            return Ok(());
        }
        let message =
            format_args!("Receiver class {receiver} must be the current class or a subtype of interface {interface}");
        Err(self.throw(&ILLEGAL_ACCESS, message))
    }

    #[inline(never)]
    fn select_by_search(&mut self, class: &'static Class, method: &'static Method) -> Result<&'static Method> {
        if !class.is_subtype_of(method.class()) {
            return Err(self.throw_not_implemented(class, method.class()));
        }
        let (name, signature) = (method.name(), method.descriptor());
        let selected = match class.instance_methods(name, signature).find(|found| !found.is_private()) {
            // `invokevirtual` comes here for a method that its class has from an interface, and may select any (JVMS 6.5).
            Some(found) if found.is_public() || self.is_at_virtual_call() => found,
            Some(found) => return Err(self.throw_not_public(found)),
            None => self.select_default(class, method)?,
        };
        self.constrain_loaders(selected.class(), method.class(), name, signature)?;
        // Interface calls read the table too.
        if selected.is_public() {
            class.remember_selection(method, selected);
        }
        Ok(selected)
    }

    /// Whether the running instruction is an `invokevirtual`.
    #[cold]
    fn is_at_virtual_call(&self) -> bool {
        let running = self.activations().next().and_then(|at| Some(at.method.declared_code()?.bytecode[at.bci]));
        running == Some(opcode::INVOKEVIRTUAL)
    }

    fn select_default(&mut self, class: &'static Class, method: &'static Method) -> Result<&'static Method> {
        let defaults = class.default_methods(method.name(), method.descriptor());
        match defaults[..] {
            [] if class.interfaces.iter().any(|added| class.is_twin() && added.is_subtype_of(method.class())) => {
                Ok(method)
            }
            [] => Err(self.throw_abstract(class, method)),
            [only] => Ok(only),
            _ => Err(self.throw_conflict(&defaults)),
        }
    }

    #[cold]
    pub(super) fn throw_conflict(&mut self, defaults: &[&Method]) -> Thrown {
        let name =
            |method: &&Method| format!("{}.{}", mutf8::to_string(method.class().name), mutf8::to_string(method.name()));
        let names: Vec<String> = defaults.iter().map(name).collect();
        self.throw(&INCOMPATIBLE_CLASS_CHANGE, format_args!("Conflicting default methods: {}", names.join(" ")))
    }

    #[cold]
    fn throw_not_public(&mut self, selected: &Method) -> Thrown {
        self.throw(&ILLEGAL_ACCESS, format_args!("'{selected}'"))
    }

    #[cold]
    fn throw_not_implemented(&mut self, class: &Class, interface: &Class) -> Thrown {
        self.throw(
            &INCOMPATIBLE_CLASS_CHANGE,
            format_args!("Class {class} does not implement the requested interface {interface}"),
        )
    }

    #[cold]
    pub(crate) fn throw_abstract(&mut self, class: &Class, method: &Method) -> Thrown {
        let result = descriptor::java_name(descriptor::return_type(method.descriptor()));
        let message = format!(
            "Receiver class {class} does not define or inherit an implementation of the resolved method \
             'abstract {result} {}({})' of {} {}.",
            mutf8::to_string(method.name()),
            descriptor::java_parameters(method.descriptor()),
            method.class().sort(),
            method.class()
        );
        self.throw(&ABSTRACT_METHOD, message)
    }
}

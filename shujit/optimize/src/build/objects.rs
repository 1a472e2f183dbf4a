//! The compiler's view of the heap.
//!
//! The compiler's thread counts as stopped, so collections need not wait for it. It runs as others do only for
//! the moments in which it reads an object. The classes that it has seen stay loaded until it is done.

use std::sync::atomic::Ordering::Relaxed;

use jvm_classfile::BasicType;
use jvm_heap::{Ref, Slot};
use jvm_runtime::hooks::Unhooked;
use jvm_runtime::meta::{Addr, address_of, globals};
use jvm_runtime::{Class, Field, Global, Method, Obj, Thread, known};
use rustc_hash::FxHashMap;

use crate::ir::{Access, Place, Root};

/// The contents of a location.
pub enum Found {
    Bits(u64),
    Object(Root),
}

/// Notices when classes are unloaded, after which their addresses may mean something else.
#[derive(Default)]
pub struct Unloading(u32);

impl Unloading {
    /// Whether any has been since the last call.
    pub fn has_happened(&mut self) -> bool {
        let count = globals().classes_unloaded.load(Relaxed);
        std::mem::replace(&mut self.0, count) != count
    }
}

/// The roots that compilations have made for constants, by the root and the offset through which each was found.
/// They last as long as their holder, so they are made only once.
#[derive(Default)]
pub struct RootCache {
    slots: FxHashMap<(u32, i32), (&'static Slot, bool)>,
    unloading: Unloading,
}

impl RootCache {
    /// Makes a constant of `bits`, which were read through `source` just now.
    fn keep(&mut self, source: Root, access: Access, bits: u64) -> Option<Found> {
        if !access.is_final && (source.stable_levels == 0 || bits == 0) {
            return None;
        } else if bits == 0 || access.stored != BasicType::Object {
            return Some(Found::Bits(bits));
        }
        let make = || source.holder.get().owner.new_root(Ref(bits as u32));
        if self.unloading.has_happened() {
            self.slots.retain(|_, &mut (_, is_permanent)| is_permanent);
        }
        let entry = self.slots.entry((source.address, access.offset));
        let (slot, _) = entry.or_insert_with(|| (make(), source.holder.get().owner.is_permanent()));
        if u64::from(slot.load(Relaxed)) != bits {
            *slot = make();
        }
        let stable_levels = source.stable_levels.saturating_sub(1);
        Some(Found::Object(Root { address: address_of(*slot), stable_levels, ..source }))
    }
}

/// Reads objects for one compilation.
pub struct Objects<'t> {
    thread: &'t mut Thread,
    roots: &'t mut RootCache,
    pinned: Vec<(&'static Class, Global)>,
    /// What the compilation takes to have no hook.
    pub unhooked: Vec<Unhooked>,
}

fn object_in(thread: &Thread, root: Root) -> Option<Obj<'_>> {
    // SAFETY: a root names a slot, whose holder is kept loaded by a pinned class.
    thread.load(unsafe { Addr::at(root.address) }?)
}

impl<'t> Objects<'t> {
    /// `thread` is the current one, and is safe.
    pub fn new(thread: &'t mut Thread, roots: &'t mut RootCache) -> Self {
        Self { thread, roots, pinned: Vec::new(), unhooked: Vec::new() }
    }

    /// Whether code may count on `unhooked`. It is then given up when that ends.
    pub fn assume(&mut self, unhooked: Unhooked) -> bool {
        let holds = unhooked.holds();
        if holds && !self.unhooked.contains(&unhooked) {
            self.unhooked.push(unhooked);
        }
        holds
    }

    /// Names a slot of `holder`'s.
    pub fn root(slot: &'static Slot, holder: &'static Class) -> Root {
        Root { address: address_of(slot), holder: Addr::of(holder), stable_levels: 0 }
    }

    fn look<R>(&mut self, look: impl FnOnce(&Thread, &mut RootCache) -> R) -> R {
        self.thread.leave_safe();
        let result = look(self.thread, self.roots);
        self.thread.enter_safe();
        result
    }

    /// Runs `work` while the world cannot stop.
    pub fn while_running<R>(&mut self, work: impl FnOnce() -> R) -> R {
        self.look(|_, _| work())
    }

    /// Runs `find` while no class can be unloaded, and keeps the classes of what it gives loaded.
    pub fn pin_all<T>(&mut self, find: impl FnOnce() -> Vec<T>, class_of: impl Fn(&T) -> &'static Class) -> Vec<T> {
        self.thread.leave_safe();
        let found = find();
        for class in found.iter().map(class_of).filter(|class| !class.owner.is_permanent()) {
            if !self.pinned.iter().any(|(pinned, _)| pinned.owner.id == class.owner.id) {
                self.pinned.push((class, Global::new(Ref(class.mirror_slot().load(Relaxed)), false)));
            }
        }
        self.thread.enter_safe();
        found
    }

    /// A class of each owner that the compilation has kept loaded.
    pub fn pinned_classes(&self) -> Vec<&'static Class> {
        self.pinned.iter().map(|&(class, _)| class).collect()
    }

    /// The class of the object in a root; `None` for null.
    pub fn class_in(&mut self, root: Root) -> Option<&'static Class> {
        self.look(|thread, _| object_in(thread, root).map(Obj::dispatch_class))
    }

    /// Whether two roots hold one object.
    pub fn are_same(&mut self, left: Root, right: Root) -> bool {
        self.look(|thread, _| object_in(thread, left) == object_in(thread, right))
    }

    /// The class that an object stands for, if it is a `Class`.
    pub fn mirrored(&mut self, root: Root) -> Option<&'static Class> {
        self.look(|thread, _| {
            object_in(thread, root).filter(|&object| known::CLASS.has_instance(object)).map(Obj::as_class)
        })
    }

    /// An object's length, if it is an array.
    pub fn length(&mut self, root: Root) -> Option<usize> {
        self.look(|thread, _| object_in(thread, root).filter(|object| object.class().is_array()).map(Obj::length))
    }

    /// The method that a resolved `MemberName` stands for.
    pub fn member_target(&mut self, member: Root) -> Option<&'static Method> {
        self.look(|thread, _| {
            let member = object_in(thread, member).filter(|&object| known::MEMBER_NAME.has_instance(object))?;
            // SAFETY: one that a linker is given names a method, whose class it keeps loaded.
            unsafe { Addr::at(member.get(&known::MEMBER_TARGET)) }
        })
    }

    /// What a static field of an initialised class holds, if it is sure to stay.
    pub fn read_static(&mut self, field: &'static Field, access: Access) -> Option<Found> {
        let stable_levels = access.stable_levels;
        let root = Root { address: field.offset, holder: Addr::of(field.class()), stable_levels };
        self.look(|_, roots| roots.keep(root, access, field.static_bits()))
    }

    /// What a constant object holds at `access`, if it is sure to stay. Dead code may ask for what it does not have.
    pub fn read(&mut self, root: Root, access: Access) -> Option<Found> {
        let is_element = access.place == Place::elements(access.stored);
        let stable_levels = if is_element { root.stable_levels } else { access.stable_levels };
        if stable_levels == 0 && !access.is_final {
            return None;
        }
        self.look(|thread, roots| {
            let object = object_in(thread, root)?;
            let is_there = match object.element_type() {
                Some(element) => {
                    let first = Access::element(element);
                    let index = (access.offset - first.offset) >> first.shift;
                    is_element && first.place == access.place && (index as usize) < object.length()
                }
                None => Access::contents(object.class(), 0).any(|field| field.place == access.place),
            };
            // SAFETY: it has such a field or element.
            let bits = is_there.then(|| unsafe { object.load_at(access.offset as usize, access.stored) })?;
            roots.keep(Root { stable_levels, ..root }, access, bits)
        })
    }
}

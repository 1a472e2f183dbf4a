//! Twins: the classes that hooked objects have in their headers.

use std::iter::successors;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::SeqCst;

use jvm_abi::{ClassHeader, TWIN_BIT};
use jvm_classfile::BasicType;
use jvm_heap::layout::OBJECT_ALIGNMENT;
use jvm_heap::{Shape, ShapeKind};

use super::state::HookState;
use crate::classes::known::OBJECT;
use crate::classes::{ClassRoom, list_secondaries};
use crate::meta::{Class, ClassKind, ClassState, ClassStatus, address_of, globals};
use crate::threads::{Thread, World};
use crate::vm::vm;

/// Subclasses of these are values, or have fields that the VM reads itself.
const NEVER_HOOKED: [&[u8]; 18] = [
    b"java/lang/String",
    b"java/lang/Boolean",
    b"java/lang/Byte",
    b"java/lang/Character",
    b"java/lang/Short",
    b"java/lang/Integer",
    b"java/lang/Long",
    b"java/lang/Float",
    b"java/lang/Double",
    b"java/lang/Enum",
    b"java/lang/Class",
    b"java/lang/ClassLoader",
    b"java/lang/Module",
    b"java/lang/Throwable",
    b"java/lang/StackTraceElement",
    b"java/lang/StackFrameInfo",
    b"java/lang/Thread",
    b"java/lang/ThreadGroup",
];
/// The same, by the start of their names.
const NEVER_HOOKED_PREFIXES: [&[u8]; 5] = [
    b"java/lang/ref/Reference",
    b"java/lang/invoke/",
    b"java/lang/reflect/AccessibleObject",
    b"jdk/internal/misc/Unsafe",
    b"jdk/internal/vm/",
];

/// A bit for each element type that hooked arrays have had.
static HOOKED_ELEMENTS: AtomicU32 = AtomicU32::new(0);

/// Whether any class has a twin.
#[inline]
pub fn has_hooked_objects() -> bool {
    OBJECT.loaded().has_twins()
}

/// Whether there may be hooked arrays of these elements, or of any for `None`.
pub fn has_hooked_arrays(element: Option<BasicType>) -> bool {
    HOOKED_ELEMENTS.load(SeqCst) & element.map_or(u32::MAX, |element| 1 << element as u32) != 0
}

impl Class {
    /// Whether it is a twin. A twin's superclass is the class that it stands for.
    #[inline(always)]
    pub fn is_twin(&self) -> bool {
        self.id() & TWIN_BIT != 0
    }

    /// Whether an instance of this class or interface may be hooked by now. For arrays, see [`has_hooked_arrays`].
    #[inline]
    pub fn has_twins(&self) -> bool {
        self.status.has_twins.load(SeqCst)
    }

    /// Whether it can have hooked instances.
    pub fn is_hookable(&'static self) -> bool {
        let is_special = |class: &Class| {
            NEVER_HOOKED.contains(&class.name)
                || NEVER_HOOKED_PREFIXES.iter().any(|start| class.name.starts_with(start))
        };
        self.is_array() || (self.is_instantiable() && !self.ancestry().any(is_special))
    }

    fn build_twin(&'static self, added: &[&'static Class], keeper: &'static Class) -> &'static Class {
        let owner = keeper.owner;
        added.iter().chain([&self]).for_each(|supertype| owner.depend_on(supertype));
        let plain = &self.header;
        let state = (plain.shape.size as usize).next_multiple_of(OBJECT_ALIGNMENT);
        let references = [plain.shape.references, &HookState::REFERENCES.map(|slot| (state + slot) as u32)].concat();
        let size = (state + size_of::<HookState>()) as u32;
        let gained = added.iter().flat_map(|interface| interface.all_interfaces());
        let header = ClassHeader {
            shape: Shape::instance(size, owner.copy(&references), ShapeKind::Instance, 0, owner.id),
            secondaries: list_secondaries(owner, self.secondaries().chain(gained).map(Class::id)),
            selections: AtomicU32::new(address_of(&globals().no_selections)),
            sole_locker: jvm_abi::MANY_LOCKERS.into(),
            ..*plain
        };
        let (status, interfaces) = (ClassStatus::new(ClassState::Initialized), owner.copy(added));
        let twin =
            Class { header, status, superclass: Some(self), interfaces, fields: &[], methods: &[], owner, ..*self };
        ClassRoom::for_twin(owner, self.virtual_table().len()).fill(twin, self.virtual_table())
    }

    /// Ends the assumption that this twin's supertypes have only plain instances.
    fn announce_twin(&'static self, world: &World<'_>) {
        for supertype in self.ancestry().skip(1).chain(self.all_interfaces()) {
            if !supertype.status.has_twins.swap(true, SeqCst) && supertype.superclass.is_some() {
                supertype.methods.iter().filter(|method| !method.is_static()).for_each(|method| method.guard());
            }
        }
        if let ClassKind::Array(element) = self.kind {
            HOOKED_ELEMENTS.fetch_or(1 << element as u32, SeqCst);
        }
        vm().compiler.inspect(|compiler| compiler.hooks_changed(world));
    }
}

impl Thread {
    /// The twin of `class` that also implements `added`, made on demand.
    pub(super) fn twin_of(&mut self, class: &'static Class, added: &[&'static Class]) -> &'static Class {
        // It lives with a class that can be unloaded, if there is one, so that it holds none for ever.
        let keeper = [&class].into_iter().chain(added).copied().find(|class| !class.owner.is_permanent());
        let keeper = keeper.unwrap_or(class);
        let existing = || {
            successors(keeper.status.twin.get(), |twin| twin.status.twin.get())
                .find(|twin| twin.superclass == Some(class) && twin.interfaces == added)
        };
        existing().unwrap_or_else(|| {
            self.stop_world_to_invalidate(|world| {
                existing().unwrap_or_else(|| {
                    let twin = class.build_twin(added, keeper);
                    twin.announce_twin(world);
                    keeper.status.twin.get().inspect(|older| twin.status.twin.set(older));
                    keeper.status.twin.set(twin);
                    twin
                })
            })
        })
    }
}

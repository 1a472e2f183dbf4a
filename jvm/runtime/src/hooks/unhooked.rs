//! What a compiler may assume until a hook ends it. `Compiler::hooks_changed` says when to look again.

use jvm_classfile::BasicType;

use super::creation::has_creation_hooks;
use super::twins::has_hooked_arrays;
use crate::meta::{Class, ClassKind};

/// Something that is not hooked.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Unhooked {
    /// The instances of a class or interface, and of its subtypes.
    Instances(&'static Class),
    /// Arrays of these elements, or of any.
    Arrays(Option<BasicType>),
    /// What `new` and the array creations give, on any thread.
    Creations,
}

impl Unhooked {
    /// The objects of any type.
    pub fn instances_of(class: &'static Class) -> Self {
        if let ClassKind::Array(element) = class.kind { Self::Arrays(Some(element)) } else { Self::Instances(class) }
    }

    /// Whether it is still so.
    pub fn holds(self) -> bool {
        !match self {
            Self::Instances(class) => class.has_twins(),
            Self::Arrays(element) => has_hooked_arrays(element),
            Self::Creations => has_creation_hooks(),
        }
    }
}

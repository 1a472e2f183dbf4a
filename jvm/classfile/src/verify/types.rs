//! The verifier's types (JVMS 4.10.1.2).

use crate::names::types::{BasicType, Kind};

/// The number of a class name, among those that one class mentions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Name(pub u32);

/// What is left of a reference type without its array dimensions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Element {
    Primitive(BasicType),
    Class(Name),
}

/// A class, interface or array type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reference {
    pub dimensions: u8,
    pub element: Element,
}

impl Reference {
    /// The class or interface called `name`.
    pub const fn class(name: Name) -> Reference {
        Reference { dimensions: 0, element: Element::Class(name) }
    }

    /// How many times it can be subscripted with a reference as the result.
    pub fn reference_depth(self) -> u8 {
        self.dimensions - u8::from(matches!(self.element, Element::Primitive(_)))
    }
}

/// What a local or operand holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    /// Nothing usable; also the second slot of a long or double.
    Top,
    /// Never [`Kind::Ref`].
    Primitive(Kind),
    Null,
    /// The receiver of a constructor that has not yet called another.
    UninitializedThis,
    /// An object whose constructor has not run, with the bci of its `new`.
    Uninitialized(u16),
    /// What `jsr` pushes, with the bci of its subroutine.
    ReturnAddress(u16),
    Reference(Reference),
}

impl Type {
    /// `int`, and all that is narrower.
    pub const INT: Type = Type::Primitive(Kind::Int);

    /// The class or interface called `name`.
    pub const fn class(name: Name) -> Type {
        Type::Reference(Reference::class(name))
    }

    /// Whether it takes two slots.
    #[inline]
    pub fn is_wide(self) -> bool {
        matches!(self, Type::Primitive(kind) if kind.is_wide())
    }

    /// How many slots it takes.
    #[inline]
    pub fn slots(self) -> usize {
        1 + usize::from(self.is_wide())
    }

    /// The kind of load that can read it.
    #[inline]
    pub fn kind(self) -> Option<Kind> {
        match self {
            Type::Top | Type::ReturnAddress(_) => None,
            Type::Primitive(kind) => Some(kind),
            Type::Null | Type::UninitializedThis | Type::Uninitialized(_) | Type::Reference(_) => Some(Kind::Ref),
        }
    }
}

//! What the verifier needs from the VM, and what it tells it.

use crate::class::error::FormatError;

/// The classes around the one being verified, whose supertypes are already loaded.
pub trait Hierarchy {
    /// A loaded class or interface.
    type Class: Copy + Eq + std::hash::Hash;
    /// Why a class could not be loaded.
    type Error;

    /// The class being verified.
    fn current(&self) -> Self::Class;

    /// Loads a class, never an array, through the current class's loader. Asked at most once for each name, and
    /// only where HotSpot would load it too: programs rely on absent classes going unnoticed.
    fn load(&mut self, name: &[u8]) -> Result<Self::Class, Self::Error>;

    /// The internal name of `class`.
    fn name(&self, class: Self::Class) -> &[u8];

    /// The direct superclass: `Object` for an interface, and `None` for `Object`.
    fn superclass(&self, class: Self::Class) -> Option<Self::Class>;

    /// Whether `class` is an interface.
    fn is_interface(&self, class: Self::Class) -> bool;

    /// Whether looking a member up in `class` and its superclasses finds one that is protected and is declared
    /// in another run-time package than the current class. `class` is a superclass of the current class.
    fn is_protected_elsewhere(&mut self, class: Self::Class, name: &[u8], descriptor: &[u8], is_method: bool) -> bool;
}

/// Why a class does not link.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum VerifyFailure<E> {
    /// The message of a `VerifyError`.
    Rejected(String),
    /// A table that only the verifier reads is malformed.
    Format(FormatError),
    /// A class that the verdict depends on could not be loaded.
    Hierarchy(E),
}

impl<E> From<FormatError> for VerifyFailure<E> {
    fn from(error: FormatError) -> Self {
        VerifyFailure::Format(error)
    }
}

impl<E> From<nom::Err<FormatError>> for VerifyFailure<E> {
    fn from(error: nom::Err<FormatError>) -> Self {
        VerifyFailure::Format(error.into())
    }
}

impl<E> From<&'static str> for VerifyFailure<E> {
    #[cold]
    fn from(reason: &'static str) -> Self {
        VerifyFailure::Rejected(reason.to_owned())
    }
}

/// The result of a step of verification.
pub type Verified<T, H> = Result<T, VerifyFailure<<H as Hierarchy>::Error>>;

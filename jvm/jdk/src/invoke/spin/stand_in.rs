//! What stands in for a bootstrap method, and how it leaves a site to the real one.

use jvm_runtime::{CallLink, Thread, Thrown};

use crate::invoke::site::Site;

/// How the descriptor of every bootstrap method starts.
pub const LEADING_PARAMETERS: &[u8] = b"(Ljava/lang/invoke/MethodHandles$Lookup;Ljava/lang/String;";

/// A bootstrap method of the library, with the function that does its work.
pub struct StandIn {
    pub class: &'static [u8],
    pub name: &'static [u8],
    /// Its descriptor, after [`LEADING_PARAMETERS`].
    pub descriptor: &'static [u8],
    pub link: fn(&mut Thread, &Site) -> Spun<CallLink>,
}

/// Why the VM has not linked a site.
pub enum Unlinked {
    /// It is left to the library.
    Declined,
    /// It fails as it would in the library.
    Failed(Thrown),
}

impl From<Thrown> for Unlinked {
    fn from(thrown: Thrown) -> Self {
        Unlinked::Failed(thrown)
    }
}

/// The result of a step in linking a site.
pub type Spun<T> = Result<T, Unlinked>;

/// Declines the site unless `condition` holds.
pub fn require(condition: bool) -> Spun<()> {
    condition.then_some(()).ok_or(Unlinked::Declined)
}

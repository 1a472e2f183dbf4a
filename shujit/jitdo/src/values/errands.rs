//! The calls that unpacking or serving a message may have to make in its turn.

use std::sync::Arc;

use jvm_runtime::{Class, Result, Thread};

use super::classes::Context;
use crate::requests::Link;
use crate::wire::{ObjectId, SpaceId};

/// What a space has under a name.
pub enum Fetched {
    /// The class file of a class that it defines.
    File(Vec<u8>),
    /// A class that it has from another loader.
    Delegated(&'static Class),
}

/// A call unpacks its reply and serves callbacks, and either may need a call. This is how they reach up for one.
///
/// Where the other node fails them, they give nothing rather than throw, for there may be another way.
pub trait Errands {
    /// Asks an object's `home` for a loan of it. Returns whether it got one.
    fn borrow(&self, thread: &mut Thread, home: &Arc<Link>, id: ObjectId) -> Result<bool>;

    /// Asks `source` what a space has under `name`.
    fn fetch(
        &self,
        thread: &mut Thread,
        source: &Arc<Link>,
        space: SpaceId,
        name: &[u8],
        context: Context,
    ) -> Result<Option<Fetched>>;
}

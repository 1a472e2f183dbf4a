//! What the collector asks of the virtual machine.

use crate::object::Slot;
use crate::shape::OwnerId;

/// The references from outside the heap. Slots may be null. A collection may ask for them several
/// times; each answer names each slot once.
pub trait Roots {
    /// The slots of threads, globals and permanent owners.
    fn strong(&mut self, visit: &mut dyn FnMut(&[Slot]));

    /// The owners that have running methods. Full collections only.
    fn active_owners(&mut self, visit: &mut dyn FnMut(OwnerId));

    /// The slots of every unloadable owner. A minor collection takes them as strong; a full one updates them.
    fn all_owners(&mut self, visit: &mut dyn FnMut(&[Slot]));

    /// The slots of one unloadable owner, which a full collection has just found to be live.
    fn owner(&mut self, owner: OwnerId, visit: &mut dyn FnMut(&[Slot]));

    /// Forgets the dead owners, after marking and before any object moves. Their shapes must stay
    /// readable until the collection returns.
    fn unload(&mut self, is_live: &dyn Fn(OwnerId) -> bool);

    /// Slots that keep nothing alive, and are cleared when a phantom reference would be.
    fn weak(&mut self, visit: &mut dyn FnMut(&[Slot]));

    /// The head of `Reference`'s pending list: a strong root that [`Self::strong`] leaves out.
    fn pending_references(&self) -> &Slot;
}

/// Visits what keeps objects alive when no owner is being unloaded.
pub(crate) fn visit_strong_and_owned(roots: &mut dyn Roots, visit: &mut dyn FnMut(&[Slot])) {
    visit(std::slice::from_ref(roots.pending_references()));
    roots.strong(visit);
    roots.all_owners(visit);
}

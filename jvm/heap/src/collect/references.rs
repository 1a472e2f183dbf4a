//! The rules of `java.lang.ref`, for both kinds of collection.

use std::sync::atomic::Ordering::Relaxed;

use crate::object::{Object, Ref, Slot, address_of};
use crate::roots::Roots;
use crate::shape::ShapeKind;
use crate::table::cards::mark_card;

/// Offsets of the fields of `java.lang.ref` classes that the collector uses.
#[derive(Clone, Copy, Debug, Default)]
pub struct ReferenceFields {
    /// `Reference.next`.
    pub next: u32,
    /// `Reference.discovered`.
    pub discovered: u32,
    /// `SoftReference.timestamp`. The static `clock` needs no updating.
    pub timestamp: u32,
}

/// Which softly reachable objects a collection keeps.
#[derive(Clone, Copy)]
pub(crate) enum SoftPolicy {
    KeepAll,
    KeepRecent { now_millis: i64, max_idle_millis: i64 },
    ClearAll,
}

/// A collection that has traced everything strongly reachable.
pub(crate) trait Tracer {
    /// What now names `object`, if it has been reached.
    fn reached(&self, object: Ref) -> Option<Ref>;
    /// Traces from a slot as if it were strong.
    fn keep_alive(&mut self, slot: &Slot, roots: &mut dyn Roots);
    fn discovered(&mut self) -> &mut Discovered;
}

/// The `Reference` objects whose referents tracing has passed over.
pub(crate) struct Discovered {
    fields: ReferenceFields,
    soft_policy: SoftPolicy,
    soft_and_weak: Vec<Object>,
    finals: Vec<Object>,
    phantoms: Vec<Object>,
}

impl Discovered {
    pub fn new(fields: ReferenceFields, soft_policy: SoftPolicy) -> Self {
        Self { fields, soft_policy, soft_and_weak: Vec::new(), finals: Vec::new(), phantoms: Vec::new() }
    }

    /// An empty one with the same rules, for a helper.
    pub fn fork(&self) -> Self {
        Self::new(self.fields, self.soft_policy)
    }

    /// Takes over what a helper has discovered.
    pub fn join(&mut self, other: Self) {
        self.soft_and_weak.extend(other.soft_and_weak);
        self.finals.extend(other.finals);
        self.phantoms.extend(other.phantoms);
    }

    /// Takes charge of a reference with a referent, or returns false if that is to be traced as strong.
    #[inline(never)]
    pub fn defer(&mut self, reference: Object) -> bool {
        let list = match reference.shape().kind {
            ShapeKind::Soft if self.keeps_soft(reference) => return false,
            // A final reference keeps its referent once notified; `next` tells that it has been.
            ShapeKind::Final if !Ref::load(reference.field(self.fields.next)).is_null() => return false,
            ShapeKind::Final => &mut self.finals,
            ShapeKind::Phantom => &mut self.phantoms,
            _ => &mut self.soft_and_weak,
        };
        list.push(reference);
        true
    }

    /// Each use of a soft reference sets its timestamp to the library's clock, which is never negative.
    /// We replace that by the complement of our own time, so a negative stamp says since when it has been idle.
    fn keeps_soft(&self, reference: Object) -> bool {
        let SoftPolicy::KeepRecent { now_millis, max_idle_millis } = self.soft_policy else {
            return matches!(self.soft_policy, SoftPolicy::KeepAll);
        };
        let timestamp = reference.long_field(self.fields.timestamp);
        let stamp = timestamp.load(Relaxed);
        if stamp >= 0 {
            timestamp.store(!now_millis, Relaxed);
        }
        stamp >= 0 || now_millis - !stamp < max_idle_millis
    }
}

/// Settles the discovered references, from the strongest kind to the weakest.
/// Returns how many references became pending.
pub(crate) fn process(tracer: &mut impl Tracer, roots: &mut dyn Roots) -> usize {
    let fields = tracer.discovered().fields;
    let mut notified = Vec::new();
    // What a finalizer can reach may hold further references, hence the loop.
    loop {
        let soft_and_weak = std::mem::take(&mut tracer.discovered().soft_and_weak);
        notified.extend(unreached(tracer, soft_and_weak).into_iter().inspect(clear));
        let finals = std::mem::take(&mut tracer.discovered().finals);
        let finalizable = unreached(tracer, finals);
        if finalizable.is_empty() {
            break;
        }
        for &reference in &finalizable {
            tracer.keep_alive(reference.referent(), roots);
        }
        notified.extend(finalizable);
    }
    let phantoms = std::mem::take(&mut tracer.discovered().phantoms);
    notified.extend(unreached(tracer, phantoms).into_iter().inspect(clear));

    let pending = roots.pending_references();
    for reference in &notified {
        if reference.shape().kind == ShapeKind::Final {
            write(reference.field(fields.next), reference.reference());
        }
        write(reference.field(fields.discovered), Ref::load(pending));
        reference.reference().store(pending);
    }
    notified.len()
}

/// Updates the references whose referents were reached, and returns the others.
fn unreached(tracer: &impl Tracer, mut references: Vec<Object>) -> Vec<Object> {
    references.retain(|reference| {
        let referent = reference.referent();
        tracer.reached(Ref::load(referent)).map(|moved| write(referent, moved)).is_none()
    });
    references
}

fn clear(reference: &Object) {
    Ref::NULL.store(reference.referent());
}

fn write(field: &Slot, value: Ref) {
    value.store(field);
    mark_card(address_of(field));
}

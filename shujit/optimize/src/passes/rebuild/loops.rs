//! Copying a loop. It is taken to leave virtual objects virtual; if it does not, the copy starts again.

use jvm_classfile::Kind;

use super::heap::{Form, Item, Status};
use super::rebuilder::{Carried, Edge, OpenLoop, Rebuilder};
use crate::ir::{Graph, Loop, Op, Type, Value};
use crate::passes::loops::Region;

/// The range of the values that can reach an int phi, through any other phis.
fn range_of_sources(graph: &Graph, phi: Value) -> Option<Type> {
    const MOST_SOURCES: usize = 32;
    let (mut found, mut next) = (vec![phi], 0);
    while let Some(&value) = found.get(next) {
        if graph[value].kind != Kind::Int || found.len() > MOST_SOURCES {
            return None;
        }
        for input in graph.inputs(value).iter().filter(|_| graph[value].op == Op::Phi) {
            found.extend((!found.contains(input)).then_some(input));
        }
        next += 1;
    }
    found.into_iter().filter(|&value| graph[value].op != Op::Phi).map(|value| graph.type_of(value)).reduce(Type::or)
}

impl Rebuilder<'_, '_, '_> {
    /// Starts on a loop's header.
    pub fn open_loop(&mut self, cycle: &Loop, mut edges: Vec<Edge>) {
        let (old, mut edge) = (self.old, edges.remove(0));
        let (old_phis, writes) = (&old[cycle.header].phis, self.order.writes(old, cycle));
        Self::prune(&mut edge, |id| self.is_used_from(id, cycle.header));
        let is_replaced = |phi: usize| {
            let may_stay_virtual =
                matches!(old[old.inputs(old_phis[phi])[1]].op, Op::New(_) | Op::NewArray(_) | Op::Box(_) | Op::Phi);
            let is_fit = |&id: &usize| {
                may_stay_virtual && !self.is_pinned[old_phis[phi].index()] && !self.is_used_from(id, cycle.header)
            };
            self.sole_object(&edge, phi).filter(is_fit)
        };
        let replaced: Vec<Option<usize>> = (0..old_phis.len()).map(is_replaced).collect();
        let changing = |form: Form, id: usize| -> Vec<usize> {
            let changes = form.contents().map(|access| replaced.contains(&Some(id)) || writes.names(access.place));
            changes.enumerate().filter_map(|(field, changes)| changes.then_some(field)).collect()
        };

        // Whatever goes into a phi must be a value.
        (self.heap, self.build.site) = (edge.heap, edge.site);
        self.build.resume(edge.path);
        let firsts: Vec<Value> = edge
            .inputs
            .iter()
            .zip(&replaced)
            .map(|(&input, object)| object.map_or_else(|| self.realize(input), |_| Value::NONE))
            .collect();
        let ids: Vec<usize> = self.heap.0.iter().map(|&(id, _)| id).collect();
        for &id in &ids {
            for field in changing(self.tracked[id].form, id) {
                self.heap.parts(id).map(|(fields, _)| fields[field]).inspect(|&item| _ = self.realize(item));
            }
        }

        let header = self.build.open_loop(old[cycle.header].frequency, &writes);
        let first_own = self.tracked.len();
        let mut open = OpenLoop {
            old_header: cycle.header,
            latch: cycle.latch,
            header,
            phis: Vec::new(),
            objects: Vec::new(),
            first_own,
        };
        open.phis = firsts
            .iter()
            .map(|&first| Item::Value(if first.exists() { self.build.loop_phi(first) } else { first }))
            .collect();
        for (&old_phi, &phi) in old_phis.iter().zip(&open.phis) {
            if let (Item::Value(phi), Some(range)) = (phi, range_of_sources(old, old_phi)) {
                self.build.graph.declare(phi, range);
            }
        }
        if let Some(counted) = (Region { order: self.order, cycle }).stepping(old)
            && let Some(position) = old_phis.iter().position(|&phi| phi == counted.counter)
            && let (Item::Value(phi), Some(range)) =
                (open.phis[position], counted.range(old, self.build.type_of(firsts[position])))
        {
            self.build.graph.declare(phi, range);
        }
        for (position, id) in ids.into_iter().enumerate() {
            let Some((fields, locks)) = self.heap.parts(id) else { continue };
            let (mut fields, form, mut phis) = (fields.to_vec(), self.tracked[id].form, Vec::new());
            for field in changing(form, id) {
                let first = self.realize(fields[field]);
                phis.push((field, self.build.loop_phi(first)));
                fields[field] = Item::Value(phis[phis.len() - 1].1);
            }
            if let Some(phi) = replaced.iter().position(|&object| object == Some(id)) {
                open.objects.push(Carried { id: self.tracked.len(), locks, phis });
                open.phis[phi] = self.track(old_phis[phi], form, fields, self.tracked[id].is_protected);
            } else {
                open.objects.push(Carried { id, locks, phis });
                self.heap.0[position].1 = Status::Virtual { fields, locks };
                self.tracked[id].uses.push(self.order.position(cycle.latch));
            }
        }
        old_phis.iter().zip(&open.phis).for_each(|(&phi, &item)| self.define(phi, item));
        self.open_loops.push(open);
    }

    /// Ends a loop with its back edge, if that can be reached.
    pub fn close_loop(&mut self, open: OpenLoop, edge: Option<Edge>) {
        let Some(Edge { path, heap, inputs, site }) = edge else { return self.build.close_loop(open.header) };
        (self.heap, self.build.site) = (heap, site);
        self.build.resume(path);
        for (&phi, &input) in open.phis.iter().zip(&inputs) {
            if let Item::Value(phi) = phi {
                self.build.graph.inputs_mut(phi)[1] = self.realize(input);
            }
        }
        // What goes on as each object of the header.
        let source = |id: usize| {
            open.phis.iter().position(|&phi| phi == Item::Object(id)).map_or(Item::Object(id), |phi| inputs[phi])
        };
        let sources: Vec<Item> = open.objects.iter().map(|object| source(object.id)).collect();
        let is_fit = |this: &Self, object: &Carried, source: Item| {
            this.virtual_on(&this.heap, source).filter(|&id| {
                let is_own = id >= open.first_own && sources.iter().filter(|&&other| other == source).count() == 1;
                let is_alike = this.tracked[id].form == this.tracked[object.id].form;
                is_alike
                    && this.heap.parts(id).is_some_and(|(_, locks)| locks == object.locks)
                    && (is_own || id == object.id && id < open.first_own)
            })
        };
        for (object, &source) in open.objects.iter().zip(&sources) {
            for &(field, phi) in &object.phis {
                let next =
                    is_fit(self, object, source).and_then(|id| self.heap.parts(id)).map(|(fields, _)| fields[field]);
                self.build.graph.inputs_mut(phi)[1] = next.map_or(phi, |next| self.realize(next));
            }
        }
        for (object, &source) in open.objects.iter().zip(&sources) {
            if is_fit(self, object, source).is_none() {
                self.pin(self.tracked[object.id].origin);
            }
        }
        self.build.close_loop(open.header);
    }
}

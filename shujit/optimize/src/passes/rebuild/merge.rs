//! Where paths meet while the graph is copied: phis, for values and for the fields of virtual objects.
//!
//! A phi of virtual objects is itself one, if nothing else refers to them and so could tell the difference.

use super::heap::{Heap, Item, Status};
use super::rebuilder::{Edge, Rebuilder};
use crate::ir::{Block, Value};

impl Rebuilder<'_, '_, '_> {
    /// Runs `work` at the end of an edge.
    fn on_edge<R>(&mut self, edge: &mut Edge, work: impl FnOnce(&mut Self) -> R) -> R {
        std::mem::swap(&mut self.heap, &mut edge.heap);
        self.build.resume(edge.path.clone());
        self.build.site = edge.site;
        let result = work(self);
        edge.path = self.build.take().expect("allocating does not end a path");
        std::mem::swap(&mut self.heap, &mut edge.heap);
        result
    }

    /// The object that an item is on a path, if it is virtual there.
    pub fn virtual_on(&self, heap: &Heap, item: Item) -> Option<usize> {
        if let Item::Object(id) = item { heap.parts(id).map(|_| id) } else { None }
    }

    /// The value of an item on an edge, where it is allocated if need be.
    fn realize_on(&mut self, edge: &mut Edge, item: Item) -> Value {
        if let Item::Value(value) = item { value } else { self.on_edge(edge, |this| this.realize(item)) }
    }

    pub fn is_used_from(&self, id: usize, block: Block) -> bool {
        self.tracked[id].uses.iter().any(|&user| self.uses.reaches(self.order.position(block), user))
    }

    /// Drops the objects that neither `is_root` nor a phi's input leads to.
    pub fn prune(edge: &mut Edge, is_root: impl Fn(usize) -> bool) {
        let Edge { heap, inputs, .. } = edge;
        let is_wanted = |&id: &usize| is_root(id) || inputs.contains(&Item::Object(id));
        let (mut live, mut next): (Vec<usize>, _) = (heap.0.iter().map(|&(id, _)| id).filter(is_wanted).collect(), 0);
        while let Some(&id) = live.get(next) {
            for &field in heap.parts(id).map_or(&[][..], |(fields, _)| fields) {
                if let Item::Object(inner) = field
                    && !live.contains(&inner)
                {
                    live.push(inner);
                }
            }
            next += 1;
        }
        heap.0.retain(|(id, _)| live.contains(id));
    }

    /// The unlocked virtual object that an edge brings for a phi, if no other phi and no field has it.
    pub fn sole_object(&self, edge: &Edge, phi: usize) -> Option<usize> {
        let (item, id) = (edge.inputs[phi], self.virtual_on(&edge.heap, edge.inputs[phi])?);
        let holds =
            |&(holder, _): &(usize, Status)| edge.heap.parts(holder).is_some_and(|(fields, _)| fields.contains(&item));
        let is_sole = edge.inputs.iter().filter(|&&input| input == item).count() == 1 && !edge.heap.0.iter().any(holds);
        (is_sole && edge.heap.parts(id)?.1 == 0).then_some(id)
    }

    /// Starts on a block that is no loop header.
    pub fn merge(&mut self, block: Block, mut edges: Vec<Edge>) {
        let (phis, count) = (&self.old[block].phis, edges.len());
        let is_everywhere = |&id: &usize| edges.iter().all(|edge| edge.heap.status(id).is_some());
        let mut shared: Vec<usize> = edges[0].heap.0.iter().map(|&(id, _)| id).filter(is_everywhere).collect();
        let roots: Vec<usize> = shared.iter().copied().filter(|&id| self.is_used_from(id, block)).collect();
        edges
            .iter_mut()
            .filter(|edge| !edge.heap.0.is_empty())
            .for_each(|edge| Self::prune(edge, |id| roots.contains(&id)));
        if edges.len() == 1 {
            let Edge { path, heap, inputs, .. } = edges.remove(0);
            self.heap = heap;
            self.build.resume(path);
            return phis.iter().zip(inputs).for_each(|(&phi, input)| self.define(phi, input));
        }
        shared.retain(|&id| {
            self.tracked[id].settled.is_none() && edges.iter().all(|edge| edge.heap.status(id).is_some())
        });

        // Each row lists, for every edge, the object that becomes one object here.
        let count_virtual = |edges: &[Edge]| {
            edges.iter().flat_map(|edge| edge.heap.0.iter().filter_map(|&(id, _)| edge.heap.parts(id))).count()
        };
        let objects_of = |this: &Self, edges: &[Edge], phi: usize| -> Option<Vec<usize>> {
            let ids: Vec<usize> = edges.iter().map(|edge| this.sole_object(edge, phi)).collect::<Option<_>>()?;
            let is_fit = |id: &usize| this.tracked[*id].form == this.tracked[ids[0]].form && !roots.contains(id);
            (!this.is_pinned[phis[phi].index()] && ids.iter().all(is_fit)).then_some(ids)
        };
        while let before @ 1.. = count_virtual(&edges) {
            for phi in 0..phis.len() {
                match objects_of(self, &edges, phi) {
                    Some(ids) => self.reconcile(&mut edges, &ids),
                    None => self.merge_inputs(&mut edges, |edge, _| edge.inputs[phi]),
                }
            }
            shared.iter().for_each(|&id| self.reconcile(&mut edges, &vec![id; count]));
            if count_virtual(&edges) == before {
                break;
            }
        }

        self.heap = Heap::default();
        self.build.site = edges[0].site;
        self.build.merge(edges.iter().map(|edge| edge.path.clone()).collect());
        for &id in &shared {
            let status = match edges[0].heap.parts(id) {
                Some((_, locks)) => Status::Virtual { fields: self.merge_fields(&edges, &vec![id; count]), locks },
                None => Status::Real(self.phi_of(&edges, |_, _| Item::Object(id))),
            };
            self.heap.0.push((id, status));
        }
        for (position, &phi) in phis.iter().enumerate() {
            let first = edges[0].inputs[position];
            let item = match objects_of(self, &edges, position) {
                _ if edges.iter().all(|edge| edge.inputs[position] == first) => first,
                Some(ids) => {
                    let (fields, is_protected) =
                        (self.merge_fields(&edges, &ids), ids.iter().any(|&id| self.tracked[id].is_protected));
                    self.track(phi, self.tracked[ids[0]].form, fields, is_protected)
                }
                None => Item::Value(self.phi_of(&edges, |edge, _| edge.inputs[position])),
            };
            self.define(phi, item);
        }
    }

    /// Makes real what the edges bring, unless that is the same for all.
    fn merge_inputs(&mut self, edges: &mut [Edge], item_on: impl Fn(&Edge, usize) -> Item) {
        let items: Vec<Item> = edges.iter().enumerate().map(|(position, edge)| item_on(edge, position)).collect();
        if items.iter().any(|&item| item != items[0]) {
            edges.iter_mut().zip(items).for_each(|(edge, item)| _ = self.realize_on(edge, item));
        }
    }

    /// Makes real whatever keeps these objects, one for each edge, from being one virtual object or one real one.
    fn reconcile(&mut self, edges: &mut [Edge], ids: &[usize]) {
        let locks = |position: usize| edges[position].heap.parts(ids[position]).map(|(_, locks)| locks);
        if !(0..ids.len()).all(|position| locks(position).is_some() && locks(position) == locks(0)) {
            return edges.iter_mut().zip(ids).for_each(|(edge, &id)| _ = self.realize_on(edge, Item::Object(id)));
        }
        for field in 0..self.tracked[ids[0]].form.contents().count() {
            let real = Item::Value(Value::NONE);
            self.merge_inputs(edges, |edge, position| {
                edge.heap.parts(ids[position]).map_or(real, |(fields, _)| fields[field])
            });
        }
    }

    fn merge_fields(&mut self, edges: &[Edge], ids: &[usize]) -> Vec<Item> {
        let merge_field = |field: usize| {
            let item_on =
                |edge: &Edge, position: usize| edge.heap.parts(ids[position]).expect("they are reconciled").0[field];
            let first = item_on(&edges[0], 0);
            let is_same = edges.iter().enumerate().all(|(position, edge)| item_on(edge, position) == first);
            if is_same { first } else { Item::Value(self.phi_of(edges, item_on)) }
        };
        (0..edges[0].heap.parts(ids[0]).map_or(0, |(fields, _)| fields.len())).map(merge_field).collect()
    }

    /// A phi of items that are real on their edges.
    fn phi_of(&mut self, edges: &[Edge], item_on: impl Fn(&Edge, usize) -> Item) -> Value {
        let value_on = |(position, edge): (usize, &Edge)| match item_on(edge, position) {
            Item::Value(value) => value,
            Item::Object(id) => match (self.tracked[id].settled, edge.heap.status(id)) {
                (Some(value), _) | (_, Some(&Status::Real(value))) => value,
                _ => unreachable!("it was made real"),
            },
        };
        let inputs: Vec<Value> = edges.iter().enumerate().map(value_on).collect();
        self.build.phi(&inputs)
    }
}

//! Where paths meet while the graph is copied: phis, for values and for the fields of virtual objects.
//!
//! A phi of virtual objects is itself one, if nothing else refers to them and so could tell the difference. A loop
//! is taken to leave virtual objects virtual; if it does not, the copy starts again.

use jvm_classfile::Kind;

use super::counted::Region;
use super::escape::{Form, Heap, Item, Status};
use super::rebuild::{Edge, Rebuilder};
use crate::ir::{Block, Graph, Loop, Op, Type, Value};

/// A loop whose back edge is yet to come.
pub struct OpenLoop {
    pub old_header: Block,
    pub latch: Block,
    header: Block,
    /// What stands for each old phi.
    phis: Vec<Item>,
    /// The objects that are virtual at the header. Those from `first_own` on stand for phis.
    objects: Vec<Carried>,
    first_own: usize,
}

struct Carried {
    id: usize,
    locks: u16,
    /// The fields that change, by position, with their phis.
    phis: Vec<(usize, Value)>,
}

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
    fn virtual_on(&self, heap: &Heap, item: Item) -> Option<usize> {
        if let Item::Object(id) = item { heap.parts(id).map(|_| id) } else { None }
    }

    /// The value of an item on an edge, where it is allocated if need be.
    fn realize_on(&mut self, edge: &mut Edge, item: Item) -> Value {
        if let Item::Value(value) = item { value } else { self.on_edge(edge, |this| this.realize(item)) }
    }

    fn is_used_from(&self, id: usize, block: Block) -> bool {
        self.tracked[id].uses.iter().any(|&user| self.uses.reaches(self.order.position(block), user))
    }

    /// Drops the objects that neither `is_root` nor a phi's input leads to.
    fn prune(edge: &mut Edge, is_root: impl Fn(usize) -> bool) {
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
    fn sole_object(&self, edge: &Edge, phi: usize) -> Option<usize> {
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

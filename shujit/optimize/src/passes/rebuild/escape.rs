//! Partial escape analysis (Stadler, Würthinger and Mössenböck, 2014).
//!
//! A new object starts out *virtual*: the pass remembers its fields and locks, and emits nothing. It is allocated
//! only on the paths where something needs the object itself, and just before that. A frame state describes a
//! virtual object, for deoptimisation to make.

use jvm_classfile::{BasicType, BinaryOp, Kind};
use jvm_heap::ShapeKind;
use jvm_runtime::meta::Addr;

use super::heap::{Form, Item, Status, Tracked};
use super::rebuilder::Rebuilder;
use crate::build::Test;
use crate::ir::{Access, BoxCache, Cond, Op, Value, VirtualObject};

/// An object with more fields or elements than this is always real.
const MOST_FIELDS: usize = 32;
const MOST_ELEMENTS: i64 = 16;

impl Rebuilder<'_, '_, '_> {
    /// The same item, as a value if it is an object that has become real.
    pub fn current(&self, item: Item) -> Item {
        let Item::Object(id) = item else { return item };
        match (self.tracked[id].settled, self.heap.status(id)) {
            (Some(value), _) | (_, Some(&Status::Real(value))) => Item::Value(value),
            _ => item,
        }
    }

    /// Lets `item` stand for an old value.
    pub fn define(&mut self, old: Value, item: Item) {
        self.items[old.index()] = item;
        if let Item::Object(id) = item {
            self.tracked[id].uses.extend(self.uses.blocks_using(old));
        }
    }

    /// Starts a virtual object.
    pub fn track(&mut self, origin: Value, form: Form, fields: Vec<Item>, is_protected: bool) -> Item {
        let (id, home) = (self.tracked.len(), self.build.block());
        self.tracked.push(Tracked { form, origin, uses: Vec::new(), is_protected, home, settled: None });
        self.heap.0.push((id, Status::Virtual { fields, locks: 0 }));
        Item::Object(id)
    }

    /// Gives this attempt up. The next keeps that old node's object real.
    pub fn pin(&mut self, origin: Value) {
        self.is_pinned[origin.index()] = true;
        self.has_failed = true;
    }

    /// Does the work of an old node on a virtual object, if it can.
    pub fn virtualize(&mut self, old: Value) -> Option<Item> {
        let (op, inputs) = (self.old[old].op, self.old.inputs(old));
        if matches!(op, Op::New(_) | Op::NewArray(_) | Op::Box(_)) {
            return self.allocate_virtually(old);
        }
        let Item::Object(id) = self.item(*inputs.first().filter(|_| !self.heap.0.is_empty())?) else { return None };
        let form = self.tracked[id].form;
        let value = match op {
            Op::ClassOf => self.build.class(form.class),
            Op::ArrayLength => self.build.int(form.length as i32),
            Op::KeepAlive => Value::NONE,
            Op::Load(access) => {
                let position = self.position_in(form, access, inputs[1])?;
                return Some(self.heap.parts(id)?.0[position]);
            }
            Op::Store(access) if form.cache.is_none() => {
                let position = self.position_in(form, access, inputs[1])?;
                let stored = match self.item(inputs[2]) {
                    Item::Value(value) => Item::Value(self.build.narrow(access.stored, value)),
                    object => object,
                };
                self.change(id, |fields, _| fields[position] = stored)
            }
            Op::Lock if form.cache.is_none() => self.change(id, |_, locks| *locks += 1),
            Op::Unlock if self.heap.parts(id)?.1 > 0 => self.change(id, |_, locks| *locks -= 1),
            _ => return None,
        };
        Some(Item::Value(value))
    }

    fn change(&mut self, id: usize, change: impl FnOnce(&mut [Item], &mut u16)) -> Value {
        if let Status::Virtual { fields, locks } = self.heap.status_mut(id) {
            change(fields, locks);
        }
        self.recent_state = None;
        Value::NONE
    }

    fn position_in(&mut self, form: Form, access: Access, old_index: Value) -> Option<usize> {
        let index = self.value(old_index);
        let (access, index) = self.build.fold_index(access, index);
        let is_same = |own: Access| {
            (own.place, own.offset, own.stored.size()) == (access.place, access.offset, access.stored.size())
        };
        form.contents().position(is_same).filter(|_| !index.exists())
    }

    fn allocate_virtually(&mut self, old: Value) -> Option<Item> {
        let (node, inputs) = (self.old[old], self.old.inputs(old));
        let (form, given) = match node.op {
            _ if self.is_pinned[old.index()] => return None,
            Op::New(class) if class.header.shape.kind == ShapeKind::Instance && !class.header.has_finalizer => {
                (Form { class, length: 0, cache: None }, inputs)
            }
            Op::NewArray(class) => {
                let length = self.value(inputs[0]);
                let length = self.build.graph.integer(length).filter(|length| (0..=MOST_ELEMENTS).contains(length))?;
                (Form { class, length: length as usize, cache: None }, &inputs[1..])
            }
            Op::Box(cache) => (
                Form { class: cache.field.get().class(), length: 0, cache: Some((cache, self.value(inputs[1]))) },
                &inputs[..1],
            ),
            _ => return None,
        };
        let field = |(position, access): (usize, Access)| match given.get(position) {
            Some(&value) => self.item(value),
            None => Item::Value(self.build.constant(access.stored.kind().expect("it is not void"), 0)),
        };
        let fields: Vec<Item> = form.contents().enumerate().map(field).collect();
        (fields.len() <= MOST_FIELDS).then(|| self.track(old, form, fields, node.site.is_protected))
    }

    /// The value of an item, which is allocated now if it is still virtual.
    pub fn realize(&mut self, item: Item) -> Value {
        let id = match self.current(item) {
            Item::Value(value) => return value,
            Item::Object(id) => id,
        };
        let mut circular = Vec::new();
        let value = self.allocate(id, &mut circular);
        for (holder, access, held) in circular {
            let [holder, held] = [holder, held].map(|id| self.realize(Item::Object(id)));
            self.build.store(access, holder, Value::NONE, held);
        }
        value
    }

    /// A field that leads back to an object that is being allocated is left null, and noted in `circular`.
    fn allocate(&mut self, id: usize, circular: &mut Vec<(usize, Access, usize)>) -> Value {
        let Status::Virtual { fields, locks } = std::mem::replace(self.heap.status_mut(id), Status::Real(Value::NONE))
        else {
            unreachable!("the object is virtual")
        };
        let Tracked { form, origin, is_protected, home, .. } = self.tracked[id];
        if is_protected || self.build.site.is_protected || locks > 0 {
            self.pin(origin);
        }
        let mut inputs: Vec<Value> =
            form.class.is_array().then(|| self.build.int(form.length as i32)).into_iter().collect();
        for (field, access) in fields.into_iter().zip(form.contents()) {
            inputs.push(match (field, self.current(field)) {
                (_, Item::Object(inner)) => self.allocate(inner, circular),
                (Item::Object(inner), Item::Value(Value::NONE)) => {
                    circular.push((id, access, inner));
                    self.build.null()
                }
                (_, Item::Value(value)) => value,
            });
        }
        inputs.extend(form.cache.map(|(_, boxes)| boxes));
        let op = match form.cache {
            Some((cache, _)) => Op::Box(cache),
            None if form.class.is_array() => Op::NewArray(form.class),
            None => Op::New(form.class),
        };
        let site = std::mem::replace(&mut self.build.site, self.old[origin].site);
        let value = self.build.add(op, Kind::Ref, &inputs, Value::NONE);
        self.build.site = site;
        *self.heap.status_mut(id) = Status::Real(value);
        self.tracked[id].settled = (self.build.block() == home).then_some(value);
        self.recent_state = None;
        value
    }

    /// The test that an old node makes of its first two inputs. Nothing else is the same as a virtual object.
    pub fn test(&mut self, cond: Cond, old: Value) -> Test {
        let [left, right] = self.old.operands(old).map(|operand| self.item(operand));
        let cache_of = |item| if let Item::Object(id) = item { self.tracked[id].form.cache } else { None };
        match (left, right) {
            (Item::Value(left), Item::Value(right)) => return Test::new(cond, left, right),
            (Item::Object(id), Item::Value(other)) | (Item::Value(other), Item::Object(id)) => {
                if let Some(cache) = self.tracked[id].form.cache.filter(|_| self.build.graph.bits(other).is_none()) {
                    return Test::new(cond, self.cached_box(id, cache), other);
                }
            }
            _ if left != right && cache_of(left).is_some() && cache_of(right).is_some() => {
                return Test::new(cond, self.realize(left), self.realize(right));
            }
            _ => {}
        }
        Test::new(cond, self.build.int(0), self.build.int((left != right).into()))
    }

    /// The cached box with a virtual box's value. If there is none, the cache itself, which no program can hold.
    fn cached_box(&mut self, id: usize, (cache, boxes): (BoxCache, Value)) -> Value {
        let value = self.realize(self.heap.parts(id).expect("the box is virtual").0[0]);
        let offset = self.build.binary_with(BinaryOp::Sub, value, cache.lowest.into());
        let is_cached = self.build.test_with(Cond::Below, offset, cache.count.into());
        let (offset, zero) = (self.build.convert(BasicType::Int, offset), self.build.int(0));
        let index = self.build.select(is_cached, offset, zero);
        let cached = self.build.load(Access { is_final: true, ..Access::element(BasicType::Object) }, boxes, index);
        self.build.select(is_cached, cached, boxes)
    }

    /// Copies an old state, with the virtual objects as they are now.
    pub fn copy_state(&mut self, old: Value) -> Value {
        match self.recent_state {
            _ if !old.exists() => old,
            Some((recent, copy)) if recent == old => copy,
            _ => {
                let (copy, _) = self.copy_frame(old, &mut Vec::new());
                self.recent_state = Some((old, copy));
                copy
            }
        }
    }

    /// Also returns whether the copy depends on the path.
    fn copy_frame(&mut self, old: Value, described: &mut Vec<usize>) -> (Value, bool) {
        if let Item::Value(copy) = self.items[old.index()]
            && (copy.exists() || !old.exists())
        {
            return (copy, false);
        }
        let (caller, values) = self.old.inputs(old).split_first().expect("a state has a place for its caller");
        let (caller, mut depends) = self.copy_frame(*caller, described);
        let mut inputs = Vec::with_capacity(1 + values.len());
        inputs.push(caller);
        for &value in values {
            depends |= matches!(self.items[value.index()], Item::Object(id) if self.tracked[id].settled.is_none());
            let item = self.item(value);
            inputs.push(self.describe(item, described));
        }
        let copy = self.build.graph.add(self.old[old].op, Kind::Int, &inputs, self.old[old].site);
        if !depends {
            self.items[old.index()] = Item::Value(copy);
        }
        (copy, depends)
    }

    fn describe(&mut self, item: Item, described: &mut Vec<usize>) -> Value {
        let id = match self.current(item) {
            Item::Value(value) => return value,
            Item::Object(id) if described.contains(&id) => {
                return self.build.floating(Op::SameVirtual(id as u32), Kind::Ref, &[]);
            }
            Item::Object(id) => id,
        };
        described.push(id);
        let ((fields, locks), form) =
            (self.heap.parts(id).expect("an object in use is on the path"), self.tracked[id].form);
        let fields: Vec<Item> = fields.iter().copied().chain(form.cache.map(|(_, boxes)| Item::Value(boxes))).collect();
        let inputs: Vec<Value> = fields.into_iter().map(|field| self.describe(field, described)).collect();
        let lowest_cached = form.cache.map(|(cache, _)| cache.lowest as i8);
        let object = VirtualObject { class: Addr::of(form.class), id: id as u32, locks, lowest_cached };
        self.build.floating(Op::Virtual(object), Kind::Ref, &inputs)
    }
}

//! From Java values to a frame.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use jvm_classfile::BasicType;
use jvm_runtime::known::{CLASS, STRING, THROWABLE};
use jvm_runtime::{Class, Local, Obj, Result, Thread, Value};
use rustc_hash::FxHashMap;

use super::classes::name_class;
use super::copies::{boxed_field, field_values, is_copied};
use super::loans::route_of;
use crate::java::{ENUM, ENUM_NAME, fail};
use crate::node::node;
use crate::requests::Link;
use crate::wire::{ClassName, Datum, Item, Loan, ObjectId, Parcel, Pressure, TooLarge};

/// Bytes that go beside the values.
#[derive(Default)]
pub enum Bulk {
    #[default]
    None,
    Bytes(Vec<u8>),
    /// Elements of a plain array of primitives, which go from the heap straight into the frame.
    Elements(Local, Range<usize>),
}

/// What a request or a reply carries.
#[derive(Default)]
pub struct Cargo<'a> {
    pub values: Cow<'a, [Value]>,
    pub bulk: Bulk,
}

impl<'a> From<&'a [Value]> for Cargo<'a> {
    fn from(values: &'a [Value]) -> Self {
        Self { values: values.into(), bulk: Bulk::None }
    }
}

impl From<Value> for Cargo<'_> {
    fn from(value: Value) -> Self {
        Self { values: vec![value].into(), bulk: Bulk::None }
    }
}

impl Cargo<'_> {
    /// Some elements of a plain array.
    pub fn of_elements(thread: &Thread, array: Local, range: Range<usize>) -> Self {
        if array.obj(thread).element_type() != Some(BasicType::Object) {
            return Self { values: Cow::default(), bulk: Bulk::Elements(array, range) };
        }
        let element = |index| Value::Ref(array.obj(thread).element(index).map(|element| thread.root(element)));
        Self { values: range.map(element).collect(), bulk: Bulk::None }
    }
}

/// What a value is part of.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Within {
    Message,
    /// An array here is copied too.
    Copy,
    /// Likewise; and what cannot leave its node becomes null, so that the throwable still arrives.
    Throwable,
}

/// Builds one parcel. Loans that never reach a frame are undone.
pub struct Packer<'a> {
    link: &'a Arc<Link>,
    /// Whether the values stay rooted until the peer has unpacked them.
    is_request: bool,
    values: Vec<Datum>,
    items: Vec<Item<'static>>,
    classes: Vec<ClassName<'static>>,
    class_positions: FxHashMap<u32, u32>,
    /// By identity hash, the objects that have an item.
    packed: FxHashMap<i32, Vec<(Local, u32)>>,
    /// Copies whose fields or elements are yet to be packed.
    unfilled: Vec<(Local, u32, Within)>,
    lent: Vec<ObjectId>,
}

impl Drop for Packer<'_> {
    fn drop(&mut self) {
        self.lent.iter().for_each(|&id| node().exports.lock().unwrap().release(id, self.link, 1));
    }
}

impl<'a> Packer<'a> {
    /// Packs `values` for `link`.
    pub fn pack(thread: &mut Thread, link: &'a Arc<Link>, values: &[Value], is_request: bool) -> Result<Self> {
        let (items, classes, class_positions, packed, unfilled, lent) = Default::default();
        let mut packer =
            Self { link, is_request, values: Vec::new(), items, classes, class_positions, packed, unfilled, lent };
        packer.values = packer.data(thread, values, Within::Message)?;
        while let Some((object, position, within)) = packer.unfilled.pop() {
            let parts = match object.obj(thread).class().is_array() {
                true => Cargo::of_elements(thread, object, 0..object.obj(thread).length()).values.into_owned(),
                false => field_values(thread, object)?,
            };
            let class = packer.class(thread, object.obj(thread).class())?;
            packer.items[position as usize] = Item::Copy(class, packer.data(thread, &parts, within)?);
        }
        Ok(packer)
    }

    /// The frame that `encode` makes round the parcel.
    pub fn frame(
        mut self,
        thread: &Thread,
        bulk: &Bulk,
        encode: impl FnOnce(Parcel<'_>) -> std::result::Result<Vec<u8>, TooLarge>,
    ) -> std::result::Result<Vec<u8>, TooLarge> {
        let bulk = match bulk {
            Bulk::None => &[],
            Bulk::Bytes(bytes) => &bytes[..],
            Bulk::Elements(array, range) => array.obj(thread).element_bytes(range.clone()),
        };
        let pressure = if self.lent.is_empty() { Pressure::Low } else { node().exports.lock().unwrap().pressure() };
        let (values, items) = (std::mem::take(&mut self.values), std::mem::take(&mut self.items));
        let frame = encode(Parcel { values, items, classes: std::mem::take(&mut self.classes), pressure, bulk })?;
        self.lent.clear();
        Ok(frame)
    }

    fn data(&mut self, thread: &mut Thread, values: &[Value], within: Within) -> Result<Vec<Datum>> {
        values.iter().map(|&value| self.datum(thread, value, within)).collect()
    }

    fn datum(&mut self, thread: &mut Thread, value: Value, within: Within) -> Result<Datum> {
        Ok(match value {
            Value::Void => Datum::Void,
            Value::Int(value) => Datum::Int(value),
            Value::Long(value) => Datum::Long(value),
            Value::Float(value) => Datum::Float(value.to_bits()),
            Value::Double(value) => Datum::Double(value.to_bits()),
            Value::Ref(None) => Datum::Null,
            Value::Ref(Some(object)) => self.object(thread, object, within)?,
        })
    }

    fn object(&mut self, thread: &mut Thread, object: Local, within: Within) -> Result<Datum> {
        let hash = thread.identity_hash(object)?;
        let mut namesakes = self.packed.get(&hash).into_iter().flatten();
        if let Some(&(_, position)) = namesakes.find(|(other, _)| other.obj(thread) == object.obj(thread)) {
            return Ok(Datum::Item(position));
        }
        let Some(item) = self.item(thread, object, hash, within)? else {
            let class = object.obj(thread).class();
            return match within {
                Within::Throwable => Ok(Datum::Null),
                _ => Err(fail(thread, format_args!("an instance of {class} cannot leave its node"))),
            };
        };
        let position = self.items.len() as u32;
        self.items.push(item);
        self.packed.entry(hash).or_default().push((object, position));
        Ok(Datum::Item(position))
    }

    /// `None` if the object can neither be copied nor have a proxy.
    fn item(&mut self, thread: &mut Thread, object: Local, hash: i32, within: Within) -> Result<Option<Item<'static>>> {
        let (content, class) = (object.obj(thread), object.obj(thread).class());
        let copies_array = class.is_array() && within != Within::Message && !content.is_hooked();
        Ok(Some(if STRING.has_instance(content) {
            Item::Text(content.to_mutf8().into())
        } else if CLASS.has_instance(content) {
            Item::Class(self.class(thread, content.as_class())?)
        } else if let Some(field) = boxed_field(class) {
            let value = thread.get_field(object, field)?;
            Item::Boxed(self.class(thread, class)?, self.datum(thread, value, within)?)
        } else if ENUM.has_instance(content) {
            let name = content.get_ref(&ENUM_NAME).map(Obj::to_mutf8).unwrap_or_default();
            let declarer = class.superclass.filter(|&superclass| superclass != ENUM.loaded()).unwrap_or(class);
            Item::Constant(self.class(thread, declarer)?, name.into())
        } else if copies_array && content.element_type() != Some(BasicType::Object) {
            let bytes = content.element_bytes(0..content.length()).to_vec();
            Item::Primitives(self.class(thread, class)?, bytes.into())
        } else if copies_array || is_copied(class) {
            let is_lenient = within == Within::Throwable || THROWABLE.has_instance(content);
            let inner = if is_lenient { Within::Throwable } else { Within::Copy };
            self.unfilled.push((object, self.items.len() as u32, inner));
            Item::Copy(0, Vec::new())
        } else {
            return self.reference(thread, object, hash);
        }))
    }

    fn reference(&mut self, thread: &mut Thread, object: Local, hash: i32) -> Result<Option<Item<'static>>> {
        let content = object.obj(thread);
        let route = route_of(content);
        if let Some(route) = route.as_ref().filter(|route| self.is_request && route.link.id == self.link.id) {
            return Ok(Some(Item::Yours(route.id)));
        }
        let (class, interfaces) = match content.class() {
            hidden @ &Class { is_hidden: true, superclass: Some(superclass), .. } => (superclass, hidden.interfaces),
            class if content.is_hooked() => (class, content.dispatch_class().interfaces),
            class => (class, &[][..]),
        };
        if !class.is_hookable() {
            return Ok(None);
        }
        let length = if class.is_array() { content.declared_length() as i32 } else { 0 };
        let class = self.class(thread, class)?;
        let interfaces = interfaces.iter().map(|interface| self.class(thread, interface)).collect::<Result<_>>()?;

        let (content, manager, mut exports) = (object.obj(thread), node().manager, node().exports.lock().unwrap());
        let id = route.as_ref().map(|route| route.id).or_else(|| exports.id_of(thread, content, hash));
        let id = id.unwrap_or_else(|| ObjectId { home: manager.node, serial: manager.next_serial() });
        exports.lend(id, content, hash, self.link);
        self.lent.push(id);
        Ok(Some(Item::Lent(Loan { id, home: route.map(|route| route.home.clone()), class, interfaces, hash, length })))
    }

    fn class(&mut self, thread: &mut Thread, class: &'static Class) -> Result<u32> {
        let position = *self.class_positions.entry(class.id()).or_insert(self.classes.len() as u32);
        if position as usize == self.classes.len() {
            self.classes.push(name_class(thread, class)?);
        }
        Ok(position)
    }
}

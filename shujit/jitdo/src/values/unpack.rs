//! From a parcel to Java values. Nothing in it is taken on trust: the runtime relies on types.

use std::sync::Arc;

use jvm_classfile::BasicType;
use jvm_runtime::known::THROWABLE;
use jvm_runtime::{Class, Local, Result, Thread, Value};

use super::classes::{Context, resolve_class};
use super::copies::{boxed_field, check_type, copied_fields, is_copied};
use super::errands::Errands;
use super::loans::{find_lent, receive_loan};
use crate::java::{ADD_SUPPRESSED, ENUM_VALUE_OF, NONE_SUPPRESSED, SUPPRESSED, fail, refuse};
use crate::node::{give_back, node};
use crate::requests::Link;
use crate::wire::{Datum, Item, Loan, Parcel, Pressure};

/// The values of a parcel from `link`, rooted in the open scope.
pub fn unpack(
    thread: &mut Thread,
    errands: &dyn Errands,
    link: &Arc<Link>,
    parcel: &Parcel<'_>,
    context: impl FnOnce(&Thread) -> Context,
) -> Result<Vec<Value>> {
    let context = if parcel.classes.is_empty() { None } else { context(thread) };
    let mut unpacker =
        Unpacker { errands, link, classes: Vec::new(), objects: Vec::new(), kept: vec![false; parcel.items.len()] };
    let values = unpacker.unpack(thread, parcel, context);
    let unneeded = parcel.items.iter().zip(unpacker.kept).filter_map(|(item, is_kept)| match item {
        Item::Lent(loan) if !is_kept => Some((loan.id, 1)),
        _ => None,
    });
    give_back(thread, link, &unneeded.collect::<Vec<_>>());
    if parcel.pressure != Pressure::Low {
        let full = parcel.pressure == Pressure::High;
        thread.stop_world(|world| world.collect(jvm_heap::Request { full, ..Default::default() }));
        node().sweep(thread);
    }
    values
}

/// Stores `count` elements from `link` in a plain array, from `start` on.
pub fn store_elements(
    thread: &mut Thread,
    link: &Link,
    (array, start, count): (Local, usize, usize),
    values: &[Value],
    bulk: &[u8],
) -> Result<()> {
    match array.obj(thread).element_type().expect("it is an array") {
        BasicType::Object if values.len() == count && values.iter().all(|value| matches!(value, Value::Ref(_))) => {
            (start..).zip(values).try_for_each(|(index, &value)| thread.put_element(array, index as i32, value))
        }
        element if element != BasicType::Object && bulk.len() == count * element.size() => {
            array.obj(thread).write_element_bytes(start, bulk);
            Ok(())
        }
        _ => Err(refuse(thread, link, "elements that do not fit their array")),
    }
}

struct Unpacker<'a> {
    errands: &'a dyn Errands,
    link: &'a Arc<Link>,
    classes: Vec<&'static Class>,
    objects: Vec<Local>,
    /// By item, whether a proxy has taken over its loan.
    kept: Vec<bool>,
}

impl Unpacker<'_> {
    fn unpack(&mut self, thread: &mut Thread, parcel: &Parcel<'_>, context: Context) -> Result<Vec<Value>> {
        for name in &parcel.classes {
            self.classes.push(resolve_class(thread, name, self.link, context)?);
        }
        for item in &parcel.items {
            let object = self.make(thread, item)?;
            self.objects.push(object);
        }
        let mut suppressed = Vec::new();
        for (item, &object) in parcel.items.iter().zip(&self.objects) {
            if let Item::Copy(_, parts) = item {
                let parts = self.values(thread, parts)?;
                suppressed.extend(self.fill(thread, object, &parts)?.map(|array| (object, array)));
            }
        }
        suppressed.into_iter().try_for_each(|(throwable, array)| self.add_suppressed(thread, throwable, array))?;
        self.values(thread, &parcel.values)
    }

    fn values(&self, thread: &mut Thread, data: &[Datum]) -> Result<Vec<Value>> {
        data.iter().map(|&datum| self.value(thread, datum)).collect()
    }

    fn value(&self, thread: &mut Thread, datum: Datum) -> Result<Value> {
        Ok(match datum {
            Datum::Void => Value::Void,
            Datum::Null => Value::NULL,
            Datum::Int(value) => value.into(),
            Datum::Long(value) => value.into(),
            Datum::Float(bits) => f32::from_bits(bits).into(),
            Datum::Double(bits) => f64::from_bits(bits).into(),
            Datum::Item(position) => self.expect(thread, self.objects.get(position as usize).copied())?.into(),
        })
    }

    fn expect<T>(&self, thread: &mut Thread, found: Option<T>) -> Result<T> {
        found.ok_or_else(|| refuse(thread, self.link, "an object that contradicts its parcel"))
    }

    fn class(&self, thread: &mut Thread, position: u32) -> Result<&'static Class> {
        self.expect(thread, self.classes.get(position as usize).copied())
    }

    /// An item's object. A copy is still blank, since its parts may come later.
    fn make(&mut self, thread: &mut Thread, item: &Item<'_>) -> Result<Local> {
        match item {
            Item::Yours(id) => find_lent(thread, *id),
            Item::Lent(loan) => self.receive(thread, loan),
            Item::Text(text) => thread.new_string_of_mutf8(text),
            Item::Class(class) => self.class(thread, *class).map(|class| thread.root(class.mirror().obj(thread))),
            Item::Boxed(class, datum) => self.boxed(thread, *class, *datum),
            Item::Constant(class, name) => {
                let (class, name) = (self.class(thread, *class)?, thread.new_string_of_mutf8(name)?);
                let constant = ENUM_VALUE_OF.call(thread, &[class.mirror().into(), name.into()])?;
                thread.non_null(constant.reference())
            }
            Item::Copy(class, parts) => match self.class(thread, *class)? {
                class if class.is_array() => thread.new_array(class, parts.len() as i32),
                class => {
                    self.expect(thread, (is_copied(class) && class.is_instantiable()).then_some(()))?;
                    thread.initialize(class).and_then(|()| thread.new_instance(class))
                }
            },
            Item::Primitives(class, bytes) => {
                let class = self.class(thread, *class)?;
                let count = bytes.len() / self.expect(thread, class.component())?.basic_type().size();
                let array = thread.new_array(class, count as i32)?;
                store_elements(thread, self.link, (array, 0, count), &[], bytes).map(|()| array)
            }
        }
    }

    fn receive(&mut self, thread: &mut Thread, loan: &Loan) -> Result<Local> {
        let class = self.class(thread, loan.class)?;
        let interfaces = loan.interfaces.iter().map(|&position| self.class(thread, position));
        let interfaces = interfaces.collect::<Result<Vec<_>>>()?;
        let (object, is_kept) = receive_loan(thread, self.errands, self.link, loan, class, &interfaces)?;
        self.kept[self.objects.len()] = is_kept;
        Ok(object)
    }

    /// By `valueOf`, so that small numbers keep their identity.
    fn boxed(&self, thread: &mut Thread, class: u32, datum: Datum) -> Result<Local> {
        let (class, value) = (self.class(thread, class)?, self.value(thread, datum)?);
        let field = self.expect(thread, boxed_field(class).filter(|field| field.basic_type.kind() == value.kind()))?;
        let descriptor = [b"(", field.descriptor(), b")", &class.descriptor()].concat();
        let value_of = class.declared_method(b"valueOf", &descriptor).expect("every box has valueOf");
        let boxed = thread.call(value_of, &[value.stored_as(field.basic_type)])?;
        thread.non_null(boxed.reference())
    }

    /// Gives a copy its parts. Returns a throwable's array of suppressed exceptions, which may still be blank.
    fn fill(&self, thread: &mut Thread, copy: Local, parts: &[Value]) -> Result<Option<Local>> {
        let class = copy.obj(thread).class();
        if class.is_array() {
            return store_elements(thread, self.link, (copy, 0, parts.len()), parts, &[]).map(|()| None);
        }
        if copied_fields(class).count() != parts.len() {
            return Err(fail(thread, format_args!("{class} has other fields on {}", self.link)));
        }
        let mut suppressed = None;
        for (field, mut part) in copied_fields(class).zip(parts.iter().copied()) {
            if field == SUPPRESSED.field() && !matches!(part, Value::Ref(None)) {
                check_type(thread, self.link, part, b"[Ljava/lang/Throwable;", THROWABLE.loaded())?;
                (suppressed, part) = (part.reference(), thread.get_static(NONE_SUPPRESSED.field()));
            }
            check_type(thread, self.link, part, field.descriptor(), field.class())?;
            thread.put_field(copy, field, part)?;
        }
        Ok(suppressed)
    }

    fn add_suppressed(&self, thread: &mut Thread, throwable: Local, array: Local) -> Result<()> {
        (0..thread.array_length(array)? as i32).try_for_each(|index| {
            let suppressed = thread.get_element(array, index)?;
            ADD_SUPPRESSED.call(thread, &[throwable.into(), suppressed]).map(drop)
        })
    }
}

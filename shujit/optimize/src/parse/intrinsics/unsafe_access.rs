//! The accesses of `jdk.internal.misc.Unsafe`, through which `VarHandle`s and atomics go too.

use jvm_classfile::{BasicType, BinaryOp, Kind};
use jvm_runtime::{Class, Field, Method, known};

use crate::ir::{Access, Atomic, Cond, Op, Place, Value};
use crate::parse::parser::Parser;
use crate::parse::trust::access_to;

const TYPES: [(&str, BasicType); 9] = [
    ("Reference", BasicType::Object),
    ("Boolean", BasicType::Boolean),
    ("Byte", BasicType::Byte),
    ("Char", BasicType::Char),
    ("Short", BasicType::Short),
    ("Int", BasicType::Int),
    ("Long", BasicType::Long),
    ("Float", BasicType::Float),
    ("Double", BasicType::Double),
];

#[derive(Clone, Copy)]
enum Verb {
    Get,
    Put,
    Update(Atomic),
}

const VERBS: [(&str, Verb); 7] = [
    ("getAndAdd", Verb::Update(Atomic::Add)),
    ("getAndSet", Verb::Update(Atomic::Exchange)),
    ("compareAndSet", Verb::Update(Atomic::CompareAndSet)),
    ("weakCompareAndSet", Verb::Update(Atomic::CompareAndSet)),
    ("compareAndExchange", Verb::Update(Atomic::CompareAndExchange)),
    ("get", Verb::Get),
    ("put", Verb::Put),
];

fn split<'a, T: Copy>(name: &'a [u8], words: &[(&str, T)]) -> Option<(T, &'a [u8])> {
    words.iter().find_map(|&(word, meaning)| Some((meaning, name.strip_prefix(word.as_bytes())?)))
}

impl Parser<'_, '_> {
    /// `arguments` lack the receiver.
    pub fn unsafe_intrinsic(&mut self, method: &Method, arguments: &[Value]) -> Option<Value> {
        let is_full = match (method.name(), arguments) {
            (b"fullFence", []) => true,
            (b"loadFence" | b"storeFence" | b"storeStoreFence", []) => false,
            (b"allocateInstance", &[mirror]) => {
                let class = self.mirrored(mirror).filter(|class| class.is_instantiable() && class.is_initialized())?;
                return Some(self.allocate(Op::New(class), &[]));
            }
            (name, &[base, offset, ref values @ ..]) if self.build.kind(base) == Kind::Ref => {
                return self.unsafe_access(name, base, offset, values);
            }
            _ => return None,
        };
        self.build.append(Op::Fence { is_full }, Kind::Int, &[], Value::NONE);
        Some(Value::NONE)
    }

    fn unsafe_access(&mut self, name: &[u8], base: Value, offset: Value, values: &[Value]) -> Option<Value> {
        let (verb, rest) = split(name, &VERBS)?;
        let (stored, mode) = split(rest, &TYPES)?;
        let is_plain = matches!(mode, b"" | b"Unaligned");
        let is_word = matches!(stored, BasicType::Object | BasicType::Int | BasicType::Long);
        let is_known = match verb {
            Verb::Get => values.is_empty(),
            Verb::Put => values.len() == 1,
            Verb::Update(_) => is_word,
        };
        if !is_known || !(is_plain || matches!(mode, b"Volatile" | b"Acquire" | b"Release" | b"Opaque" | b"Plain")) {
            return None;
        }
        self.require_plain(base, known::OBJECT.loaded()).then_some(())?;
        let may_be_raw = !self.build.type_of(base).is_non_null;
        let is_in_bytes = self.build.graph.bits(base).is_some()
            || self.build.type_of(base).class == Some(Class::primitive_array(BasicType::Byte));
        let (mut access, base, index) = self.locate(stored, base, offset);
        // Only `Unsafe` reads memory outside the heap, and never reuses a load, so any place may stand for that.
        if is_in_bytes && matches!(verb, Verb::Put) && stored != BasicType::Object {
            access.place = Place::elements(BasicType::Byte);
        }
        if may_be_raw {
            let state = self.checkpoint();
            self.build.append(Op::MayFault, Kind::Int, &[], state);
        }
        let access = Access { is_ordered: access.is_ordered || !is_plain, ..access };
        Some(match verb {
            // Memory may hold any byte where a boolean is read.
            Verb::Get if stored == BasicType::Boolean && access.place == Place::ANY => {
                let byte = self.build.load(Access { stored: BasicType::Byte, ..access }, base, index);
                let (test, yes, no) = (self.build.test_with(Cond::Ne, byte, 0), self.build.int(1), self.build.int(0));
                self.build.select(test, yes, no)
            }
            Verb::Get => self.build.load(access, base, index),
            Verb::Put => {
                let value = if stored == BasicType::Boolean { self.build.narrow(stored, values[0]) } else { values[0] };
                let is_address = base.exists() && self.build.kind(base) == Kind::Long;
                let place = if is_address { Place::OUTSIDE_HEAP } else { access.place };
                self.build.store(Access { place, ..access }, base, index, value);
                if mode == b"Volatile" {
                    self.build.append(Op::Fence { is_full: true }, Kind::Int, &[], Value::NONE);
                }
                Value::NONE
            }
            Verb::Update(atomic) => {
                let kind = if atomic == Atomic::CompareAndSet { Kind::Int } else { stored.kind()? };
                let inputs: Vec<Value> = [base, index].into_iter().chain(values.iter().rev().copied()).collect();
                self.build.append(Op::Atomic(atomic, access), kind, &inputs, Value::NONE)
            }
        })
    }

    /// The access, base and index for `Unsafe`'s base and offset.
    fn locate(&mut self, stored: BasicType, base: Value, offset: Value) -> (Access, Value, Value) {
        let (known, anywhere) = (self.build.type_of(base), Access::new(Place::ANY, stored, 0));
        if let Some(field) = self.field_at(base, offset).filter(|field| field.basic_type == stored) {
            let access = Access { is_final: access_to(field).is_final && !field.is_static(), ..access_to(field) };
            return (access, if field.is_static() { Value::NONE } else { base }, Value::NONE);
        } else if self.build.graph.bits(base).is_some() {
            return (anywhere, offset, Value::NONE);
        }
        let may_be_static = known.is_instance_of(known::CLASS.loaded()) != Some(false);
        let test = self.build.test_with(Cond::Ge, offset, 0);
        if !may_be_static || self.build.simplify(test) == Err(true) {
            return (anywhere, base, offset);
        }
        let null = self.build.null();
        (
            anywhere,
            self.build.select(test, base, null),
            self.build.binary_with(BinaryOp::And, offset, !Field::STATIC_BIT),
        )
    }

    fn field_at(&mut self, base: Value, offset: Value) -> Option<&'static Field> {
        let (offset, known) = (self.build.graph.integer(offset)?, self.build.type_of(base));
        let is_static = offset & Field::STATIC_BIT != 0;
        let class = if is_static { self.mirrored(base)? } else { known.class.filter(|_| known.is_non_null)? };
        let mut fields = class.ancestry().flat_map(|class| class.fields);
        fields.find(|field| field.is_static() == is_static && i64::from(field.offset) == offset & !Field::STATIC_BIT)
    }
}

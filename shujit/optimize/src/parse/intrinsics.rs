//! Methods of the class library that become a few nodes.
//!
//! A rare case goes to the interpreter, which runs the method itself; after that the site makes a plain call.

use jvm_classfile::{BasicType, BinaryOp, Kind};
use jvm_heap::ShapeKind;
use jvm_heap::layout::{HASH_SHIFT, MARK_OFFSET};
use jvm_runtime::meta::Addr;
use jvm_runtime::{Class, LoaderRole, Method, known};

use super::fields::access_to;
use super::frame::Arm;
use super::parser::Parser;
use crate::build::Test;
use crate::call_outs;
use crate::ir::{Access, BoxCache, Cond, Math, Op, Place, Reason, Target, Type, Value};

/// How often an object whose hash is asked for has none yet, and how often a copy needs the native method.
const SLOW_SHARE: f32 = 0.02;
/// An object with more fields than this is cloned by the native method.
const MOST_CLONED_FIELDS: usize = 24;

impl Parser<'_, '_> {
    /// Does the work of `method`, if it is an intrinsic that suits these arguments.
    pub fn intrinsic(&mut self, method: &'static Method, arguments: &[Value]) -> Option<Vec<Arm>> {
        let class = method.class();
        if class.loader.role != LoaderRole::Boot
            || !self.sources.uses_intrinsics
            || self.frame.has_trapped(Reason::Intrinsic)
        {
            return None;
        }
        let result = match (class.name, method.name(), arguments) {
            (b"jdk/internal/misc/Unsafe", ..) => self.unsafe_intrinsic(method, arguments.get(1..)?)?,
            (b"java/lang/Math" | b"java/lang/StrictMath", name, _) => {
                self.math(name, method.result.kind()?, arguments)?
            }
            (_, b"valueOf", &[value]) if self.build.kind(value) != Kind::Ref => self.boxed(class, value)?,
            (b"java/lang/Integer" | b"java/lang/Long" | b"java/lang/Float" | b"java/lang/Double", name, &[value]) => {
                self.bit_function(name, method.result.kind()?, value).filter(|_| method.is_static())?
            }
            (b"java/lang/Object", b"getClass", &[object]) => {
                // Folding takes each `Class` object for that of one class id.
                self.require_plain(object, class).then_some(())?;
                let id = self.build.class_of(object);
                self.build.pure(Op::Mirror, Kind::Ref, &[id])
            }
            (b"java/lang/Object", b"hashCode", &[object]) => return Some(self.identity_hash(method, object)),
            (b"java/lang/System", b"identityHashCode", &[object]) => return Some(self.identity_hash(method, object)),
            (b"java/lang/Object", b"clone", &[object]) => self.clone(object)?,
            (b"java/lang/System", b"arraycopy", _) => return self.copy_array(method, arguments.try_into().ok()?),
            (b"java/lang/Class", _, &[mirror, ..]) if !method.is_static() => {
                return self.class_query(method, mirror, arguments);
            }
            (b"java/lang/reflect/Array", b"newArray", &[mirror, length]) => self.new_array_of(mirror, length)?,
            (b"java/lang/Thread", b"currentThread", []) => {
                self.build.add(Op::CurrentThread, Kind::Ref, &[], Value::NONE)
            }
            (b"java/lang/ref/Reference", b"reachabilityFence", _) => {
                self.build.append(Op::KeepAlive, Kind::Int, arguments, Value::NONE);
                Value::NONE
            }
            (_, b"refersTo0", &[reference, object]) if class.is_subtype_of(known::REFERENCE.if_loaded()?) => {
                let referent = self.build.load(access_to(known::REFERENT.field()), reference, Value::NONE);
                self.truth(Test::new(Cond::Eq, referent, object))
            }
            (b"jdk/internal/util/Preconditions", b"checkIndex", &[index, length, _])
            | (b"java/lang/String", b"checkIndex", &[index, length]) => {
                self.require(Cond::Ge, length, 0);
                self.guard(Test::new(Cond::Below, index, length), Reason::Intrinsic);
                if method.result == BasicType::Void { Value::NONE } else { index }
            }
            (b"java/lang/StringUTF16", b"getChar" | b"putChar", &[bytes, index, ..]) => {
                self.utf16(bytes, index, arguments.get(2))
            }
            (b"java/lang/invoke/MethodHandleImpl", b"isCompileConstant", &[object]) => {
                self.build.int(self.build.graph[object].op.is_constant().into())
            }
            (b"java/lang/invoke/MethodHandleImpl", b"profileBoolean", &[result, _]) => result,
            _ => return None,
        };
        Some(self.arm(result).into_iter().collect())
    }

    pub fn require(&mut self, cond: Cond, value: Value, number: i64) {
        let test = self.build.test_with(cond, value, number);
        self.guard(test, Reason::Intrinsic);
    }

    fn truth(&mut self, test: Test) -> Value {
        let (yes, no) = (self.build.int(1), self.build.int(0));
        self.build.select(test, yes, no)
    }

    /// The class that a constant `Class` object stands for.
    pub fn mirrored(&mut self, mirror: Value) -> Option<&'static Class> {
        let Op::Object(root) = self.build.graph[mirror].op else { return None };
        self.build.objects.mirrored(root)
    }

    fn math(&mut self, name: &[u8], kind: Kind, arguments: &[Value]) -> Option<Value> {
        let op = match (name, matches!(kind, Kind::Int | Kind::Long), arguments) {
            (b"min", true, &[left, right]) => {
                return Some(self.build.select(Test::new(Cond::Le, left, right), left, right));
            }
            (b"max", true, &[left, right]) => {
                return Some(self.build.select(Test::new(Cond::Ge, left, right), left, right));
            }
            (b"abs", true, &[value]) => {
                let negated = self.build.pure(Op::Math(Math::Negate), kind, &[value]);
                let test = self.build.test_with(Cond::Lt, value, 0);
                return Some(self.build.select(test, negated, value));
            }
            (b"abs", ..) => Math::Abs,
            (b"sqrt", ..) => Math::Sqrt,
            (b"floor", ..) => Math::Floor,
            (b"ceil", ..) => Math::Ceil,
            (b"rint", ..) => Math::Rint,
            (b"fma", ..) => Math::Fma,
            (b"multiplyHigh", ..) => Math::MultiplyHigh,
            (b"unsignedMultiplyHigh", ..) => Math::UnsignedMultiplyHigh,
            _ => return None,
        };
        Some(self.build.pure(Op::Math(op), kind, arguments))
    }

    fn bit_function(&mut self, name: &[u8], kind: Kind, value: Value) -> Option<Value> {
        let op = match name {
            b"numberOfLeadingZeros" => Math::LeadingZeros,
            b"numberOfTrailingZeros" => Math::TrailingZeros,
            b"bitCount" => Math::BitCount,
            b"reverseBytes" => Math::ReverseBytes,
            b"floatToRawIntBits" | b"intBitsToFloat" | b"doubleToRawLongBits" | b"longBitsToDouble" => {
                Math::Reinterpret
            }
            _ => return None,
        };
        Some(self.build.pure(Op::Math(op), kind, &[value]))
    }

    /// `valueOf` of a class that caches a range of its boxes.
    fn boxed(&mut self, class: &'static Class, value: Value) -> Option<Value> {
        let (name, lowest): (&[u8], i32) = match class.name {
            b"java/lang/Integer" => (b"java/lang/Integer$IntegerCache", i8::MIN.into()),
            b"java/lang/Long" => (b"java/lang/Long$LongCache", i8::MIN.into()),
            b"java/lang/Short" => (b"java/lang/Short$ShortCache", i8::MIN.into()),
            b"java/lang/Character" => (b"java/lang/Character$CharacterCache", 0),
            _ => return None,
        };
        let (field, cache) = (class.field_named(b"value")?, class.loader.find_loaded(name)?.field_named(b"cache")?);
        let found = self.build.objects.read_static(cache, access_to(cache))?;
        let (boxes, value) = (self.build.found(Kind::Ref, found), self.build.narrow(field.basic_type, value));
        let Op::Object(root) = self.build.graph[boxes].op else { return None };
        let count = self.build.objects.length(root)? as u32;
        Some(self.allocate(Op::Box(BoxCache { field: Addr::of(field), lowest, count }), &[value, boxes]))
    }

    fn new_array_of(&mut self, mirror: Value, length: Value) -> Option<Value> {
        let class = self.mirrored(mirror).map(Class::known_array_class);
        if class == Some(None) {
            return None;
        }
        self.require(Cond::Ne, mirror, 0);
        self.require(Cond::Ge, length, 0);
        Some(match class.flatten() {
            Some(class) => self.allocate(Op::NewArray(class), &[length]),
            None => self.call(call_outs::runtime(call_outs::new_array_of), &[mirror, length], Some(Kind::Ref)),
        })
    }

    fn identity_hash(&mut self, method: &'static Method, object: Value) -> Vec<Arm> {
        let test = self.build.test_with(Cond::Eq, object, 0);
        let [null, present] = self.build.branch(test, SLOW_SHARE);
        self.build.resume(present);
        let mark = self.build.load(Access::new(Place::ANY, BasicType::Int, MARK_OFFSET as i32), object, Value::NONE);
        let hash = self.build.binary_with(BinaryOp::Ushr, mark, HASH_SHIFT.into());
        let test = self.build.test_with(Cond::Eq, hash, 0);
        let [missing, known] = self.build.branch(test, SLOW_SHARE);
        self.build.merge(missing.into_iter().chain(null).collect());
        let slow = self.call_method(Target::Direct(method), method, &[object]);
        known.map(|path| (path, hash)).into_iter().chain(slow).collect()
    }

    fn clone(&mut self, object: Value) -> Option<Value> {
        let class = self.build.type_of(object).class?;
        self.require_plain(object, class).then_some(())?;
        let is_plain = class.header.shape.kind == ShapeKind::Instance && !class.header.has_finalizer;
        if class.is_array() {
            let test = self.class_test(object, class);
            self.guard(test, Reason::Intrinsic);
            let (length, zero) = (self.build.length(object), self.build.int(0));
            let copy = self.allocate(Op::NewArray(class), &[length]);
            self.move_elements(class, [object, zero, copy, zero, length]);
            return Some(copy);
        }
        let is_simple =
            is_plain && self.build.type_of(object).is_exact && class.is_subtype_of(known::CLONEABLE.loaded());
        if !is_simple || Access::contents(class, 0).count() > MOST_CLONED_FIELDS {
            return None;
        }
        let fields: Vec<Value> =
            Access::contents(class, 0).map(|field| self.build.load(field, object, Value::NONE)).collect();
        Some(self.allocate(Op::New(class), &fields))
    }

    /// Copies between arrays of `class`, within their bounds. The arguments are those of `System.arraycopy`.
    fn move_elements(&mut self, class: &'static Class, arguments: [Value; 5]) {
        let element = class.component().expect("it is an array class").basic_type();
        let target = Target::Leaf(call_outs::element_mover(element), Some(Place::elements(element)));
        self.build.append(Op::Call { target, returns: false }, Kind::Int, &arguments, Value::NONE);
    }

    fn copy_array(&mut self, method: &'static Method, arguments: [Value; 5]) -> Option<Vec<Arm>> {
        let [source, from, target, to, count] = arguments;
        [source, target].into_iter().for_each(|array| self.require(Cond::Ne, array, 0));
        let [own, other] =
            [source, target].map(|array| self.build.type_of(array).exact_class().filter(|class| class.is_array()));
        if let Some(class) = other.filter(|&other| own.is_some_and(|own| own.is_subtype_of(other))) {
            [from, to, count].into_iter().for_each(|number| self.require(Cond::Ge, number, 0));
            for (array, start) in [(source, from), (target, to)] {
                let (end, length) = (self.build.binary(BinaryOp::Add, start, count), self.build.length(array));
                self.guard(Test::new(Cond::BelowEq, end, length), Reason::Intrinsic);
            }
            self.move_elements(class, arguments);
            return Some(self.arm(Value::NONE).into_iter().collect());
        }
        let op = Op::Call { target: Target::Leaf(call_outs::array_copier(), Some(Place::ANY)), returns: true };
        let has_copied = self.build.append(op, Kind::Int, &arguments, Value::NONE);
        let test = self.build.test_with(Cond::Eq, has_copied, 0);
        let [refused, copied] = self.build.branch(test, SLOW_SHARE);
        self.build.resume(refused);
        let slow = self.call_method(Target::Direct(method), method, &arguments);
        Some(copied.map(|path| (path, Value::NONE)).into_iter().chain(slow).collect())
    }

    /// A method of `Class`.
    fn class_query(&mut self, method: &Method, mirror: Value, arguments: &[Value]) -> Option<Vec<Arm>> {
        let class = self.mirrored(mirror);
        let id = |parser: &mut Self, mirror| parser.build.pure(Op::Mirrored, Kind::Int, &[mirror]);
        let result = match (method.name(), arguments) {
            (b"isInstance", &[_, object]) => {
                let test = self.build.test_with(Cond::Eq, object, 0);
                let [null, present] = self.build.branch(test, SLOW_SHARE);
                self.build.resume(present);
                let wanted = id(self, mirror);
                let test = self.subtype_test_by_id(object, wanted);
                let (answer, no) = (self.truth(test), self.build.int(0));
                return Some(self.arm(answer).into_iter().chain(null.map(|path| (path, no))).collect());
            }
            (b"cast", &[_, object]) => {
                let wanted = id(self, mirror);
                if class.is_none_or(|class| self.build.type_of(object).is_instance_of(class) != Some(true)) {
                    self.unless_null(object, |parser| {
                        let test = parser.subtype_test_by_id(object, wanted);
                        parser.guard(test, Reason::Intrinsic);
                    });
                    class.inspect(|class| self.build.refine(object, Type::instance(class)));
                }
                object
            }
            (b"isAssignableFrom", &[_, other]) => {
                self.require(Cond::Ne, other, 0);
                let ids = [id(self, other), id(self, mirror)];
                self.build.pure(Op::IsSubtype, Kind::Int, &ids)
            }
            (b"isArray", _) => {
                let own = id(self, mirror);
                let component = self.build.pure(Op::Component, Kind::Int, &[own]);
                let test = self.build.test_with(Cond::Ne, component, 0);
                self.truth(test)
            }
            (b"getComponentType", _) => {
                let component = self.build.class(class?.component()?);
                self.build.pure(Op::Mirror, Kind::Ref, &[component])
            }
            (b"isInterface", _) => self.build.int(class?.is_interface().into()),
            (b"isPrimitive", _) => self.build.int(class?.is_primitive().into()),
            _ => return None,
        };
        Some(self.arm(result).into_iter().collect())
    }

    /// Reads or writes a char in a byte array.
    fn utf16(&mut self, bytes: Value, index: Value, stored: Option<&Value>) -> Value {
        self.require(Cond::Ne, bytes, 0);
        let length = self.build.length(bytes);
        let chars = self.build.binary_with(BinaryOp::Shr, length, 1);
        self.guard(Test::new(Cond::Below, index, chars), Reason::Intrinsic);
        let access = Access { stored: BasicType::Char, shift: 1, ..Access::element(BasicType::Byte) };
        match stored {
            Some(&value) => self.build.store(access, bytes, index, value),
            None => return self.build.load(access, bytes, index),
        }
        Value::NONE
    }
}

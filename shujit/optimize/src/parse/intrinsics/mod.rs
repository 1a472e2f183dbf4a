//! Methods of the class library that become a few nodes.
//!
//! A rare case goes to the interpreter, which runs the method itself; after that the site makes a plain call.

mod classes;
mod copies;
mod handles;
mod numeric;
mod strings;
mod threads;
mod unsafe_access;

use jvm_classfile::{BasicType, BinaryOp, Kind};
use jvm_heap::layout::{HASH_SHIFT, MARK_OFFSET};
use jvm_runtime::meta::Addr;
use jvm_runtime::{Class, LoaderRole, Method, known};
use shujit_x64::{DECLINED, pure_function_of};

use crate::build::Test;
use crate::call_outs;
use crate::ir::{Access, BoxCache, Cond, Function, Op, Place, Reason, Target, Type, Value};
use crate::parse::frame::Arm;
use crate::parse::parser::Parser;
use crate::parse::trust::access_to;

/// How often an object whose hash is asked for has none yet, and how often a copy needs the native method.
const SLOW_SHARE: f32 = 0.02;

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
            (b"java/lang/Math", b"pow", &[base, exponent]) => {
                self.square(base, exponent).or_else(|| self.call_pure(method, arguments))?
            }
            (b"java/lang/Math" | b"java/lang/StrictMath", name, _) => {
                self.math(name, method.result.kind()?, arguments).or_else(|| self.call_pure(method, arguments))?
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
                match self.class_query(method, mirror, arguments) {
                    None => self.call_pure(method, arguments)?,
                    arms => return arms,
                }
            }
            (b"java/lang/reflect/Array", b"newArray", &[mirror, length]) => self.new_array_of(mirror, length)?,
            (b"java/lang/Thread", name, _) => self.thread_intrinsic(name, arguments)?,
            // No agent listens.
            (b"java/lang/VirtualThread", name, _) if name.starts_with(b"notifyJvmti") => Value::NONE,
            (b"java/lang/ref/Reference", b"reachabilityFence", _) => {
                if !self.build.graph[arguments[0]].op.is_constant() {
                    self.build.append(Op::KeepAlive, Kind::Int, arguments, Value::NONE);
                }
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
            (b"java/lang/StringLatin1", b"equals", &[left, right]) => return self.equal_texts(method, [left, right]),
            (b"java/lang/StringUTF16", b"getChar" | b"putChar", &[bytes, index, ..]) => {
                self.utf16(bytes, index, arguments.get(2))
            }
            (b"java/lang/invoke/MethodHandleImpl", b"isCompileConstant", &[object]) => {
                self.build.int(self.build.graph[object].op.is_constant().into())
            }
            (b"java/lang/invoke/MethodHandleImpl", b"profileBoolean", &[result, _]) => result,
            (b"jdk/internal/reflect/Reflection", b"getClassAccessFlags", &[mirror]) => {
                self.require(Cond::Ne, mirror, 0);
                self.access_flags(mirror)
            }
            (b"jdk/internal/reflect/Reflection", b"getCallerClass", []) => {
                let caller = self.callers.iter().rev().find(|frame| !frame.method.is_forwarder())?;
                let id = self.build.class(caller.method.class());
                self.build.pure(Op::Mirror, Kind::Ref, &[id])
            }
            _ => self.call_pure(method, arguments)?,
        };
        Some(self.arm(result).into_iter().collect())
    }

    /// Calls the function behind a method's entry, which unlike the method leaves known loads and some registers alone.
    fn call_pure(&mut self, method: &Method, arguments: &[Value]) -> Option<Value> {
        let (target, kind) = (Target::Leaf(Function(pure_function_of(method)?), None), method.result.kind()?);
        let arguments: Vec<Value> = arguments.iter().map(|&argument| self.build.passed(argument)).collect();
        let bits = self.build.append(Op::Call { target, returns: true }, Kind::Long, &arguments, Value::NONE);
        self.require(Cond::Ne, bits, DECLINED.into());
        Some(match kind {
            Kind::Int => {
                let number = self.build.convert(BasicType::Int, bits);
                self.build.refine(number, Type::stored(method.result));
                number
            }
            _ => self.build.reinterpret(kind, bits),
        })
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
}

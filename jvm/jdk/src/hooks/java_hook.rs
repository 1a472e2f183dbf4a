//! Hooks that are written in Java. Each operation calls the method of `shujit.hooks.Hook` that stands for it.

use std::time::Duration;

use jvm_classfile::{BasicType, descriptor};
use jvm_runtime::exceptions::{CLASS_CAST, ILLEGAL_STATE};
use jvm_runtime::hooks::{Creation, CreationHook, Hooks, Place};
use jvm_runtime::{Class, Field, Global, KnownClass, KnownMethod, Local, Method, Result, Thread, Thrown, Value, known};

use crate::reflect::boxing::{box_value, unbox};
use crate::reflect::{field_object, method_object};

static HOOK: KnownClass = KnownClass::new("shujit/hooks/Hook");
static VM: KnownClass = KnownClass::new("shujit/hooks/Vm");

/// Declares methods, with `O` for `Object` and the like, so that their descriptors fit a line.
macro_rules! methods {
    ($($constant:ident $class:ident $name:literal ($($parameter:tt)*) $result:tt;)*) => {$(
        static $constant: KnownMethod =
            KnownMethod::new(&$class, $name, concat!("(", $(methods!($parameter),)* ")", methods!($result)));
    )*};
    (Object) => { "Ljava/lang/Object;" };
    (Class) => { "Ljava/lang/Class;" };
    (Field) => { "Ljava/lang/reflect/Field;" };
    ($descriptor:literal) => { $descriptor };
}

methods! {
    GET_FIELD HOOK "getField" (Object Field) Object;
    SET_FIELD HOOK "setField" (Object Field Object) "V";
    EXCHANGE_FIELD HOOK "compareAndExchangeField" (Object Field Object Object) Object;
    GET_ELEMENT HOOK "getElement" (Object "I") Object;
    SET_ELEMENT HOOK "setElement" (Object "I" Object) "V";
    EXCHANGE_ELEMENT HOOK "compareAndExchangeElement" (Object "I" Object Object) Object;
    LENGTH HOOK "length" (Object) "I";
    READ_ELEMENTS HOOK "readElements" (Object "I" Object) "V";
    WRITE_ELEMENTS HOOK "writeElements" (Object "I" Object) "V";
    CALL HOOK "call" (Object "Ljava/lang/reflect/Executable;" "[" Object) Object;
    LOCK HOOK "lock" (Object) "V";
    HOLDS_LOCK HOOK "holdsLock" (Object) "Z";
    AWAIT HOOK "await" (Object "J") "V";
    SIGNAL HOOK "signal" (Object "Z") "V";
    IDENTITY_HASH HOOK "identityHash" (Object) "I";
    CLONE_INSTANCE HOOK "cloneInstance" (Object) Object;
    UNLOCK VM "unlockOrReport" ("Lshujit/hooks/Hook;" Object) "Z";
    MEMBER VM "member" (Class "I") "Ljava/lang/reflect/Member;";
    OFFER VM "offer" ("Lshujit/hooks/CreationHook;" Class "[I" Class "Ljava/lang/String;") Object;
}

/// The hooks of every object that a `Hook` has made. The object's own reference is that `Hook`.
pub struct JavaHook;

/// The `Hook` of `object`, if it has one.
pub fn hook_of(thread: &Thread, object: Local) -> Option<Local> {
    object.obj(thread).state_of::<JavaHook>()?.reference().map(|hook| thread.root(hook))
}

/// Calls `method` with the `Hook` of `object`, the object, and `more`.
fn ask(thread: &mut Thread, method: &KnownMethod, object: Local, more: &[Value]) -> Result<Value> {
    let arguments = [&[hook_of(thread, object).into(), object.into()], more].concat();
    thread.without_creation_hook(|thread| method.call(thread, &arguments))
}

/// A class's members are numbered: its fields, and then its methods. `Vm.member` remembers what this gives.
pub fn reflect(thread: &mut Thread, declarer: &'static Class, number: i32) -> Result<Local> {
    match declarer.fields.get(number as usize) {
        Some(field) => field_object(thread, field),
        None => method_object(thread, &declarer.methods[number as usize - declarer.fields.len()]),
    }
}

fn member(thread: &mut Thread, declarer: &'static Class, number: usize) -> Result<Value> {
    MEMBER.call(thread, &[declarer.mirror().into(), Value::Int(number as i32)])
}

/// The value that `boxed` stands for as a `wanted`. Throws if it is none.
pub fn unbox_as(thread: &mut Thread, boxed: Option<Local>, wanted: &'static Class) -> Result<Value> {
    match (wanted.basic_type(), boxed.map(|object| object.obj(thread))) {
        (BasicType::Void, _) => Ok(Value::Void),
        (BasicType::Object, Some(object)) if !object.is_instance_of(wanted) => {
            Err(thread.throw_class_cast(object.class(), wanted))
        }
        (BasicType::Object, _) => Ok(boxed.into()),
        (primitive, _) => unbox(thread, boxed, primitive),
    }
}

/// The declared type of a place in `object`.
pub fn type_of(thread: &mut Thread, object: Local, place: Place) -> Result<&'static Class> {
    match place {
        Place::Field(field) => thread.class_for_descriptor(field.class().loader, field.descriptor()),
        Place::Element(_) => Ok(object.obj(thread).class().component().expect("only an array has elements")),
    }
}

/// Calls the first method for a field, the second for an element, with `values` boxed.
fn access(
    thread: &mut Thread,
    [for_field, for_element]: [&KnownMethod; 2],
    object: Local,
    place: Place,
    values: &[Value],
) -> Result<Value> {
    let (method, mut arguments) = match place {
        Place::Field(field) => (for_field, vec![member(thread, field.class(), Field::index(field))?]),
        Place::Element(index) => (for_element, vec![Value::Int(index as i32)]),
    };
    let declared = type_of(thread, object, place)?;
    for &value in values {
        arguments.push(box_value(thread, declared.basic_type(), value)?.into());
    }
    match ask(thread, method, object, &arguments)? {
        Value::Ref(boxed) => unbox_as(thread, boxed, declared),
        nothing => Ok(nothing),
    }
}

impl Hooks for JavaHook {
    fn get(&self, thread: &mut Thread, object: Local, place: Place) -> Result<Value> {
        access(thread, [&GET_FIELD, &GET_ELEMENT], object, place, &[])
    }

    fn put(&self, thread: &mut Thread, object: Local, place: Place, value: Value) -> Result<()> {
        access(thread, [&SET_FIELD, &SET_ELEMENT], object, place, &[value]).map(drop)
    }

    fn compare_and_exchange(
        &self,
        thread: &mut Thread,
        object: Local,
        place: Place,
        expected: Value,
        value: Value,
    ) -> Result<Value> {
        access(thread, [&EXCHANGE_FIELD, &EXCHANGE_ELEMENT], object, place, &[expected, value])
    }

    fn length(&self, thread: &mut Thread, array: Local) -> Result<usize> {
        let length = ask(thread, &LENGTH, array, &[])?.int();
        usize::try_from(length)
            .map_err(|_| thread.throw(&ILLEGAL_STATE, format_args!("a hook gave the length {length}")))
    }

    fn read_elements(&self, thread: &mut Thread, array: Local, start: usize, buffer: Local) -> Result<()> {
        ask(thread, &READ_ELEMENTS, array, &[Value::Int(start as i32), buffer.into()]).map(drop)
    }

    fn write_elements(&self, thread: &mut Thread, array: Local, start: usize, buffer: Local) -> Result<()> {
        ask(thread, &WRITE_ELEMENTS, array, &[Value::Int(start as i32), buffer.into()]).map(drop)
    }

    fn call(&self, thread: &mut Thread, method: &'static Method, arguments: &[Value]) -> Result<Value> {
        let (declarer, receiver) = (method.class(), thread.non_null(arguments[0].reference())?);
        let number = declarer.fields.len() + method.index().expect("a guarded method is declared");
        let executable = member(thread, declarer, number)?;
        let typed = method.argument_types().iter().zip(arguments).skip(1);
        let boxed = thread.new_object_array(known::OBJECT.loaded(), typed, |thread, (&basic_type, &value)| {
            box_value(thread, basic_type, value)
        })?;
        let result = ask(thread, &CALL, receiver, &[executable, boxed.into()])?.reference();
        let declared = thread.class_for_descriptor(declarer.loader, descriptor::return_type(method.descriptor()))?;
        unbox_as(thread, result, declared)
    }

    fn lock(&self, thread: &mut Thread, object: Local) -> Result<()> {
        ask(thread, &LOCK, object, &[]).map(drop)
    }

    fn unlock(&self, thread: &mut Thread, object: Local) -> bool {
        ask(thread, &UNLOCK, object, &[]).map_or_else(
            |Thrown| {
                // The uncaught-exception handler has thrown too, or there was no stack to run it on.
                thread.take_exception();
                true
            },
            |was_held| was_held.int() != 0,
        )
    }

    fn holds_lock(&self, thread: &mut Thread, object: Local) -> Result<bool> {
        ask(thread, &HOLDS_LOCK, object, &[]).map(|is_held| is_held.int() != 0)
    }

    fn wait(&self, thread: &mut Thread, object: Local, timeout: Option<Duration>) -> Result<()> {
        let millis = timeout.map_or(0, |timeout| timeout.as_millis().max(1) as i64);
        ask(thread, &AWAIT, object, &[millis.into()]).map(drop)
    }

    fn notify(&self, thread: &mut Thread, object: Local, all: bool) -> Result<()> {
        ask(thread, &SIGNAL, object, &[all.into()]).map(drop)
    }

    fn identity_hash(&self, thread: &mut Thread, object: Local) -> Result<i32> {
        ask(thread, &IDENTITY_HASH, object, &[]).map(Value::int)
    }

    fn clone_instance(&self, thread: &mut Thread, object: Local) -> Result<Local> {
        let copy = ask(thread, &CLONE_INSTANCE, object, &[])?.reference();
        let copy = thread.non_null(copy)?;
        require_class(thread, copy, object.obj(thread).class()).map(|()| copy)
    }
}

/// Compilers rely on the exact class of what was made just now.
fn require_class(thread: &mut Thread, made: Local, wanted: &'static Class) -> Result<()> {
    match made.obj(thread).class() {
        found if found == wanted => Ok(()),
        found => Err(thread.throw(&CLASS_CAST, format_args!("a hook made a {found} instead of a {wanted}"))),
    }
}

/// A `shujit.hooks.CreationHook`.
pub struct JavaCreationHook(pub Global);

impl CreationHook for JavaCreationHook {
    fn create(&self, thread: &mut Thread, Creation { class, lengths, creator }: Creation<'_>) -> Result<Option<Local>> {
        let (lengths, name) = (thread.new_array_of(lengths)?, thread.intern_mutf8(creator.name())?);
        let hook = Local::in_root(self.0.slot());
        let arguments =
            [hook.into(), class.mirror().into(), lengths.into(), creator.class().mirror().into(), name.into()];
        let Some(made) = OFFER.call(thread, &arguments)?.reference() else { return Ok(None) };
        require_class(thread, made, class)?;
        if !made.obj(thread).is_hooked() {
            return Err(thread.throw(&ILLEGAL_STATE, format_args!("a creation hook gave a {class} that is not hooked")));
        }
        Ok(Some(made))
    }
}

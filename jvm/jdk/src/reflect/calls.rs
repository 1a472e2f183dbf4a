//! `Method.invoke` and `Constructor.newInstance`, after the library has checked access.

use jvm_runtime::exceptions::{ILLEGAL_ARGUMENT, INSTANTIATION_EXCEPTION};
use jvm_runtime::{KnownClass, Local, Result, Thread, Thrown, Value};

use super::boxing::{box_value, throw_mismatch, unbox};
use super::members::{method_of, parameter_types};

static INVOCATION_TARGET: KnownClass = KnownClass::new("java/lang/reflect/InvocationTargetException");

/// The receiver, if there is one, and then the elements of `arguments` as the parameters' types.
fn unpack(
    thread: &mut Thread,
    executable: Local,
    receiver: Option<Local>,
    arguments: Option<Local>,
) -> Result<Vec<Value>> {
    let count = arguments.map_or(Ok(0), |arguments| thread.array_length(arguments))?;
    if count != parameter_types(executable.obj(thread)).length() {
        return Err(thread.throw(&ILLEGAL_ARGUMENT, "wrong number of arguments"));
    }
    let mut values = Vec::with_capacity(1 + count);
    values.extend(receiver.map(Value::from));
    for (index, arguments) in (0..count).zip(arguments.into_iter().cycle()) {
        let argument = thread.get_element(arguments, index as i32)?.reference();
        let parameter = parameter_types(executable.obj(thread)).element(index).expect("a type is not null").as_class();
        values.push(match argument {
            _ if parameter.is_primitive() => unbox(thread, argument, parameter.basic_type())?,
            Some(object) if !object.obj(thread).is_instance_of(parameter) => return Err(throw_mismatch(thread)),
            reference => reference.into(),
        });
    }
    Ok(values)
}

/// Wraps the exception in flight.
fn throw_from_target(thread: &mut Thread) -> Thrown {
    thread.throw_made(|thread| {
        let cause = thread.catch();
        let class = INVOCATION_TARGET.get(thread)?;
        thread.construct(class, "(Ljava/lang/Throwable;)V", &[cause.into()])
    })
}

pub fn invoke(
    thread: &mut Thread,
    executable: Local,
    receiver: Option<Local>,
    arguments: Option<Local>,
) -> Result<Option<Local>> {
    let method = method_of(executable.obj(thread));
    thread.initialize(method.class())?;
    let receiver = if method.is_static() { None } else { Some(thread.non_null(receiver)?) };
    if receiver.is_some_and(|receiver| !receiver.obj(thread).is_instance_of(method.class())) {
        return Err(thread.throw(&ILLEGAL_ARGUMENT, "object is not an instance of declaring class"));
    }
    let values = unpack(thread, executable, receiver, arguments)?;
    let result = if method.is_static() { thread.call(method, &values) } else { thread.call_virtual(method, &values) };
    let result = result.map_err(|Thrown| throw_from_target(thread))?;
    box_value(thread, method.result, result)
}

pub fn construct(thread: &mut Thread, executable: Local, arguments: Option<Local>) -> Result<Local> {
    let constructor = method_of(executable.obj(thread));
    let class = constructor.class();
    thread.initialize(class)?;
    if !class.is_instantiable() {
        return Err(thread.throw(&INSTANTIATION_EXCEPTION, class));
    }
    let object = thread.new_instance(class)?;
    let values = unpack(thread, executable, Some(object), arguments)?;
    thread.call(constructor, &values).map_err(|Thrown| throw_from_target(thread))?;
    Ok(object)
}

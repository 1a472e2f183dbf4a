//! Between descriptors and the `MethodType` and `Class` objects that stand for them.

use jvm_classfile::descriptor;
use jvm_runtime::{Class, KnownClass, KnownField, KnownMethod, Local, Obj, Result, Thread, known};

static FIND_TYPE: KnownMethod = KnownMethod::new(
    &known::HANDLE_NATIVES,
    "findMethodHandleType",
    "(Ljava/lang/Class;[Ljava/lang/Class;)Ljava/lang/invoke/MethodType;",
);
static METHOD_TYPE: KnownClass = KnownClass::new("java/lang/invoke/MethodType");
static RESULT_TYPE: KnownField = KnownField::new(&METHOD_TYPE, "rtype");
static PARAMETER_TYPES: KnownField = KnownField::new(&METHOD_TYPE, "ptypes");

/// The classes that a method descriptor names.
pub struct Signature {
    /// The descriptor.
    pub descriptor: &'static [u8],
    /// Those of its parameters.
    pub parameters: Vec<&'static Class>,
    /// That of its result.
    pub result: &'static Class,
}

impl Signature {
    /// Loads the classes of `method`, each of which `user` must be able to access (JVMS 5.4.3.5).
    pub fn resolve(thread: &mut Thread, user: &'static Class, method: &'static [u8]) -> Result<Signature> {
        let parameters = descriptor::parameters(method).map(|parameter| resolve_type(thread, user, parameter));
        let parameters = parameters.collect::<Result<_>>()?;
        Ok(Signature {
            descriptor: method,
            parameters,
            result: resolve_type(thread, user, descriptor::return_type(method))?,
        })
    }
}

fn resolve_type(thread: &mut Thread, user: &'static Class, field: &[u8]) -> Result<&'static Class> {
    let class = thread.class_for_descriptor(user.loader, field)?;
    if class.element().is_instance() {
        thread.check_class_access(user, class)?;
    }
    Ok(class)
}

/// The `MethodType` for a method descriptor in `user`, or the `Class` for a field descriptor.
pub fn type_object(thread: &mut Thread, user: &'static Class, descriptor: &'static [u8]) -> Result<Local> {
    if !descriptor.starts_with(b"(") {
        return thread.class_for_descriptor(user.loader, descriptor).map(Class::mirror);
    }
    let Signature { parameters, result, .. } = Signature::resolve(thread, user, descriptor)?;
    let parameters = thread.new_object_array(known::CLASS.loaded(), parameters, |_, class| Ok(Some(class.mirror())))?;
    let method_type = FIND_TYPE.call(thread, &[result.mirror().into(), parameters.into()])?;
    thread.non_null(method_type.reference())
}

/// The descriptor that a `MethodType`, a `Class` or a `String` stands for.
pub fn descriptor_of(type_object: Obj<'_>) -> Option<Vec<u8>> {
    if known::CLASS.has_instance(type_object) {
        Some(type_object.as_class().descriptor())
    } else if METHOD_TYPE.has_instance(type_object) {
        let mut method = vec![b'('];
        for parameter in type_object.get_ref(&PARAMETER_TYPES)?.references() {
            method.extend(parameter?.as_class().descriptor());
        }
        method.push(b')');
        method.extend(type_object.get_ref(&RESULT_TYPE)?.as_class().descriptor());
        Some(method)
    } else {
        known::STRING.has_instance(type_object).then(|| type_object.to_mutf8())
    }
}

//! Has the library link call sites and make constants (JVMS 5.4.3.5, 5.4.3.6).

use jvm_classfile::{Constant, reference_kind};
use jvm_runtime::exceptions::{ERROR, INCOMPATIBLE_CLASS_CHANGE};
use jvm_runtime::known::HANDLE_NATIVES;
use jvm_runtime::resolve::Loadable;
use jvm_runtime::{CallLink, Class, KnownClass, KnownMethod, Local, Method, Result, Thread, Thrown, Value, known};

use super::member_name::target_method;
use super::request::Request;
use super::site::Site;
use super::types::type_object;
use crate::reflect::boxing::box_value;
use crate::release::Release;

static BOOTSTRAP_METHOD_ERROR: KnownClass = KnownClass::new("java/lang/BootstrapMethodError");
static LINK_METHOD: KnownMethod = KnownMethod::new(
    &HANDLE_NATIVES,
    "linkMethod",
    "(Ljava/lang/Class;ILjava/lang/Class;Ljava/lang/String;Ljava/lang/Object;[Ljava/lang/Object;)\
     Ljava/lang/invoke/MemberName;",
);
static LINK_HANDLE: KnownMethod = KnownMethod::new(
    &HANDLE_NATIVES,
    "linkMethodHandleConstant",
    "(Ljava/lang/Class;ILjava/lang/Class;Ljava/lang/String;Ljava/lang/Object;)Ljava/lang/invoke/MethodHandle;",
);

/// Runs a call site's bootstrap method.
pub fn link_call_site(thread: &mut Thread, site: &Site) -> Result<CallLink> {
    link_with(thread, site.caller, |thread, appendix| run_bootstrap(thread, site, b"linkCallSite", Some(appendix)))
}

/// Links the constant `index` of `caller`, which names a signature-polymorphic method of `class`.
pub fn link_polymorphic(
    thread: &mut Thread,
    caller: &'static Class,
    class: &'static Class,
    index: u16,
) -> Result<CallLink> {
    link_with(thread, caller, |thread, appendix| {
        let mut arguments = member_arguments(thread, caller, reference_kind::INVOKE_VIRTUAL, class, index)?;
        arguments.push(appendix.into());
        LINK_METHOD.call(thread, &arguments).map(Value::reference)
    })
}

/// The value of a `MethodType`, `MethodHandle` or `Dynamic` constant, boxed if primitive.
pub fn make_constant(thread: &mut Thread, caller: &'static Class, index: u16) -> Result<Option<Local>> {
    match caller.pool().get(index) {
        Some(Constant::MethodType(descriptor)) => type_object(thread, caller, descriptor).map(Some),
        Some(Constant::MethodHandle { kind, reference }) => make_handle(thread, caller, kind, reference),
        _ => run_bootstrap(thread, &Site::new(caller, index), b"linkDynamicConstant", None),
    }
}

fn make_handle(thread: &mut Thread, caller: &'static Class, kind: u8, reference: u16) -> Result<Option<Local>> {
    let member = caller.pool().member(reference);
    let named = thread.resolve_class(caller, member.class)?;
    if kind >= reference_kind::INVOKE_VIRTUAL && named.is_interface() != member.is_interface {
        let method = Method::describe(named, member.name, member.descriptor);
        let tags = ["CONSTANT_MethodRef", "CONSTANT_InterfaceMethodRef"];
        let (found, wanted) = (tags[usize::from(member.is_interface)], tags[usize::from(named.is_interface())]);
        let message = format_args!(
            "Inconsistent constant pool data in classfile for class {named}. \
             Method '{method}' at index {reference} is {found} and should be {wanted}"
        );
        return Err(thread.throw(&INCOMPATIBLE_CLASS_CHANGE, message));
    }
    let arguments = member_arguments(thread, caller, kind, named, reference)?;
    // The library would turn a failure into another error than resolution throws.
    let request = Request { named, name: member.name.to_vec(), descriptor: member.descriptor.to_vec(), kind };
    if !request.is_polymorphic() {
        request.resolve(thread, Some(caller))?;
    }
    LINK_HANDLE.call(thread, &arguments).map(Value::reference)
}

/// How the library is told of the member constant `index`.
fn member_arguments(
    thread: &mut Thread,
    caller: &'static Class,
    kind: u8,
    named: &'static Class,
    index: u16,
) -> Result<Vec<Value>> {
    let member = caller.pool().member(index);
    let (name, member_type) = (thread.intern_mutf8(member.name)?, type_object(thread, caller, member.descriptor)?);
    Ok(vec![caller.mirror().into(), i32::from(kind).into(), named.mirror().into(), name.into(), member_type.into()])
}

/// Gives `link` an array to put the appendix in. It returns the `MemberName` of the method to call.
fn link_with(
    thread: &mut Thread,
    caller: &'static Class,
    link: impl FnOnce(&mut Thread, Local) -> Result<Option<Local>>,
) -> Result<CallLink> {
    let holder = thread.new_object_array(known::OBJECT.loaded(), [()], |_, ()| Ok(None))?;
    let invoker = link(thread, holder)?;
    let invoker = thread.non_null(invoker)?;
    let method = target_method(invoker.obj(thread)).expect("the library resolves an invoker");
    thread.initialize(method.class())?;
    let appendix = holder.obj(thread).element(0).map(|appendix| caller.owner.new_root(appendix.raw()));
    Ok(CallLink { method, appendix })
}

/// Resolves what a site names, and passes it to the library's method `linker`.
fn run_bootstrap(thread: &mut Thread, site: &Site, linker: &[u8], appendix: Option<Local>) -> Result<Option<Local>> {
    let run = |thread: &mut Thread| {
        let handle = boxed_constant(thread, site.caller, site.bootstrap.handle)?;
        let name = thread.intern_mutf8(site.name)?;
        let site_type = type_object(thread, site.caller, site.descriptor)?;
        let static_arguments = static_arguments(thread, site)?;

        let mut arguments = vec![Value::from(site.caller.mirror())];
        arguments.extend((Release::current() == Release::Jdk17).then_some(Value::Int(site.index.into())));
        arguments.extend([handle, Some(name), Some(site_type), static_arguments].map(Value::from));
        arguments.extend(appendix.map(Value::from));
        let linker = HANDLE_NATIVES.get(thread)?.methods.iter().find(|method| method.name() == linker);
        thread.call(linker.expect("the library links sites"), &arguments).map(Value::reference)
    };
    run(thread).map_err(|thrown| wrap_failure(thread, thrown))
}

/// Null for no arguments, else an array of them.
fn static_arguments(thread: &mut Thread, site: &Site) -> Result<Option<Local>> {
    let resolve = |thread: &mut Thread, &index: &u16| boxed_constant(thread, site.caller, index);
    let indices = Some(&site.bootstrap.arguments).filter(|indices| !indices.is_empty());
    indices.map(|indices| thread.new_object_array(known::OBJECT.loaded(), indices, resolve)).transpose()
}

fn boxed_constant(thread: &mut Thread, class: &'static Class, index: u16) -> Result<Option<Local>> {
    match thread.resolve_constant(class, index)? {
        Loadable::Root(root) => Ok(thread.load(root).map(|object| thread.root(object))),
        Loadable::Bits(bits) => {
            let basic_type = class.constant_type(index);
            box_value(thread, basic_type, Value::primitive(basic_type, bits))
        }
    }
}

/// Only an `Error` may leave the linking of a site as it is.
pub fn wrap_failure(thread: &mut Thread, thrown: Thrown) -> Thrown {
    if thread.is_throwing(&ERROR) {
        return thrown;
    }
    let cause = thread.catch();
    thread.throw_made(|thread| {
        let class = BOOTSTRAP_METHOD_ERROR.get(thread)?;
        thread.construct(class, "(Ljava/lang/Throwable;)V", &[cause.into()])
    })
}

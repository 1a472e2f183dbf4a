//! Who is calling: for caller-sensitive methods, serialization and the security manager.

use jvm_runtime::known::{METHOD_ACCESSOR, THREAD};
use jvm_runtime::{Body, Class, KnownClass, KnownField, KnownMethod, Local, Method, Obj, Result, Thread};

use crate::reflect::class_array;

static CONSTRUCTOR_ACCESSOR: KnownClass = KnownClass::new("jdk/internal/reflect/ConstructorAccessorImpl");
static CONTROLLER: KnownClass = KnownClass::new("java/security/AccessController");
static DOMAIN: KnownClass = KnownClass::new("java/security/ProtectionDomain");
static CONTEXT: KnownClass = KnownClass::new("java/security/AccessControlContext");
static CONTEXT_DOMAINS: KnownField = KnownField::new(&CONTEXT, "context");
static CONTEXT_PRIVILEGED: KnownField = KnownField::new(&CONTEXT, "privilegedContext");
static CONTEXT_IS_PRIVILEGED: KnownField = KnownField::new(&CONTEXT, "isPrivileged");
static CONTEXT_IS_AUTHORIZED: KnownField = KnownField::new(&CONTEXT, "isAuthorized");
static INHERITED_CONTEXT: KnownField = KnownField::new(&THREAD, "inheritedAccessControlContext");
static CURRENT_THREAD: KnownMethod = KnownMethod::new(&THREAD, "currentThread", "()Ljava/lang/Thread;");

/// The locals of `AccessController.executePrivileged`.
const CONTEXT_LOCAL: u16 = 1;
const CALLER_LOCAL: u16 = 2;
/// The local of `runWith`, in `Thread` and in `ScopedValue.Carrier`, that holds the scoped values.
const BINDINGS_LOCAL: u16 = 1;

fn extends(class: &Class, known: &KnownClass) -> bool {
    known.if_loaded().is_some_and(|known| class.is_subtype_of(known))
}

/// The methods that led to the running native, the newest first.
fn callers(thread: &Thread) -> impl Iterator<Item = &'static Method> {
    thread.activations().skip(1).map(|activation| activation.method)
}

/// The class that called the method that asks.
pub fn caller_class(thread: &mut Thread) -> Result<Option<&'static Class>> {
    Ok(callers(thread).skip(1).find(|method| !method.is_forwarder()).map(Method::class))
}

pub fn class_context(thread: &mut Thread, _manager: Local) -> Result<Local> {
    let methods = callers(thread).filter(|method| !method.is_forwarder() && !method.is_native());
    let classes: Vec<&Class> = methods.map(Method::class).collect();
    class_array(thread, &classes)
}

pub fn latest_user_loader(thread: &mut Thread) -> Result<Option<Local>> {
    let is_accessor = |class| extends(class, &METHOD_ACCESSOR) || extends(class, &CONSTRUCTOR_ACCESSOR);
    let user = callers(thread).map(Method::class).find(|&class| !class.loader.is_privileged() && !is_accessor(class));
    Ok(user.and_then(|class| Local::in_root(class.loader.object)))
}

/// Being its argument is what keeps an object in the caller's frame, where a walk can find it.
pub fn keep_alive(_: &mut Thread, _object: Option<Local>) -> Result<()> {
    Ok(())
}

pub fn inherited_context(thread: &mut Thread) -> Result<Option<Local>> {
    let current = CURRENT_THREAD.call(thread, &[])?.reference();
    Ok(current.and_then(|current| current.obj(thread).get_ref(&INHERITED_CONTEXT)).map(|found| thread.root(found)))
}

/// The protection domains on the stack, down to the caller of the newest `doPrivileged`. Null for none at all.
pub fn stack_context(thread: &mut Thread) -> Result<Option<Local>> {
    let (mut domains, mut privileged) = (Vec::<Local>::new(), None);
    for method in callers(thread) {
        let mut class = Some(method.class());
        if method.body == Body::Inspected && class == CONTROLLER.if_loaded() {
            let frame = thread.inspect([CONTEXT_LOCAL, CALLER_LOCAL]).find(|&(inspected, _)| inspected == method);
            let (_, [context, caller]) = frame.expect("the method is running");
            privileged = Some(context.map(|context| thread.root(context)));
            class = caller.map(Obj::as_class);
        }
        let domain = class.and_then(|class| class.protection_domain(thread));
        if let Some(domain) = domain.filter(|&domain| domains.iter().all(|seen| seen.obj(thread) != domain)) {
            domains.push(thread.root(domain));
        }
        if privileged.is_some() {
            break;
        }
    }
    if domains.is_empty() && matches!(privileged, Some(None)) {
        return Ok(None);
    }
    let (domain_class, context_class) = (DOMAIN.get(thread)?, CONTEXT.initialized(thread)?);
    let domains = (!domains.is_empty()).then(|| thread.new_object_array(domain_class, domains, |_, it| Ok(Some(it))));
    let domains = domains.transpose()?;
    let context = thread.new_instance(context_class)?;
    thread.put_field(context, CONTEXT_DOMAINS.field(), domains.into())?;
    thread.put_field(context, CONTEXT_PRIVILEGED.field(), privileged.flatten().into())?;
    context.obj(thread).set(&CONTEXT_IS_PRIVILEGED, privileged.is_some());
    context.obj(thread).set(&CONTEXT_IS_AUTHORIZED, true);
    Ok(Some(context))
}

exports! {
    fn JVM_FindScopedValueBindings(thread, _class: Option<Local>) -> Option<Local> {
        let mut binders = thread.inspect([BINDINGS_LOCAL]).filter(|(method, _)| method.name() == b"runWith");
        Ok(binders.find_map(|(_, [bindings])| bindings).map(|bindings| thread.root(bindings)))
    }
}

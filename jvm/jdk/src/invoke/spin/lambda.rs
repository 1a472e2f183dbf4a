//! Reads and checks a site of `LambdaMetafactory`.

use jvm_classfile::BasicType;
use jvm_classfile::reference_kind::{INVOKE_INTERFACE, INVOKE_SPECIAL, INVOKE_VIRTUAL, NEW_INVOKE_SPECIAL};
use jvm_runtime::{CallLink, Thread, known};

use super::arguments::Arguments;
use super::convert::{is_adaptable, is_assignable};
use super::lambda_class::{Implementation, Lambda};
use super::stand_in::{Spun, StandIn, Unlinked, require};
use crate::invoke::request::{Request, Target};
use crate::invoke::site::Site;
use crate::invoke::types::Signature;

// The flags of `altMetafactory`.
const SERIALIZABLE: i32 = 1;
const HAS_MARKERS: i32 = 2;
const HAS_BRIDGES: i32 = 4;

/// For most lambdas.
pub const METAFACTORY: StandIn = StandIn {
    class: b"java/lang/invoke/LambdaMetafactory",
    name: b"metafactory",
    descriptor: b"Ljava/lang/invoke/MethodType;Ljava/lang/invoke/MethodType;Ljava/lang/invoke/MethodHandle;\
                  Ljava/lang/invoke/MethodType;)Ljava/lang/invoke/CallSite;",
    link: link_plain,
};

/// For those that are serializable, or have markers or bridges.
pub const ALT_METAFACTORY: StandIn = StandIn {
    class: b"java/lang/invoke/LambdaMetafactory",
    name: b"altMetafactory",
    descriptor: b"Ljava/lang/invoke/MethodType;[Ljava/lang/Object;)Ljava/lang/invoke/CallSite;",
    link: link_flagged,
};

fn link_plain(thread: &mut Thread, site: &Site) -> Spun<CallLink> {
    let mut arguments = Arguments::of(site);
    let lambda = read_lambda(thread, site, &mut arguments)?;
    require(arguments.is_empty())?;
    check(thread, &lambda)?;
    lambda.link(thread)
}

fn link_flagged(thread: &mut Thread, site: &Site) -> Spun<CallLink> {
    let mut arguments = Arguments::of(site);
    let mut lambda = read_lambda(thread, site, &mut arguments)?;
    let flags = arguments.integer()?;
    if flags & HAS_MARKERS != 0 {
        arguments.counted(|arguments| arguments.class(thread))?.into_iter().for_each(|marker| lambda.implement(marker));
    }
    if flags & HAS_BRIDGES != 0 {
        lambda.methods.extend(arguments.counted(|arguments| arguments.method_type(thread))?);
    }
    require(arguments.is_empty())?;
    lambda.is_serializable = flags & SERIALIZABLE != 0;
    if lambda.is_serializable && !extends_serializable(&lambda) {
        lambda.implement(known::SERIALIZABLE.loaded());
    }
    check(thread, &lambda)?;
    lambda.link(thread)
}

fn extends_serializable(lambda: &Lambda) -> bool {
    lambda.interfaces.iter().any(|interface| is_assignable(interface, known::SERIALIZABLE.loaded()))
}

fn read_lambda(thread: &mut Thread, site: &Site, arguments: &mut Arguments<'_>) -> Spun<Lambda> {
    // The spun class could not name a hidden caller.
    require(!site.caller.is_hidden)?;
    let factory = Signature::resolve(thread, site.caller, site.descriptor)?;
    let methods = vec![arguments.method_type(thread)?];
    let implementation = read_implementation(thread, site, arguments)?;
    let instantiated = arguments.method_type(thread)?;
    let (caller, name, interfaces) = (site.caller, site.name, vec![factory.result]);
    Ok(Lambda { caller, name, factory, interfaces, methods, instantiated, implementation, is_serializable: false })
}

fn read_implementation(thread: &mut Thread, site: &Site, arguments: &mut Arguments<'_>) -> Spun<Implementation> {
    let (caller, (kind, member)) = (site.caller, arguments.handle()?);
    require(kind >= INVOKE_VIRTUAL)?;
    let named = thread.resolve_class(caller, member.class)?;
    let Signature { mut parameters, mut result, .. } = Signature::resolve(thread, caller, member.descriptor)?;
    let request = Request { named, name: member.name.to_vec(), descriptor: member.descriptor.to_vec(), kind };
    require(named.is_instance() && named.is_interface() == member.is_interface && !request.is_polymorphic())?;
    let Target::Method(method) = request.resolve(thread, Some(caller))? else { return Err(Unlinked::Declined) };
    // Of what the caller may call, its nestmate may not call these.
    require(!method.is_protected() || method.class().package == caller.package)?;
    require(kind != INVOKE_SPECIAL || (method.is_private() && named == caller && method.class() == caller))?;
    match kind {
        NEW_INVOKE_SPECIAL => result = named,
        INVOKE_VIRTUAL | INVOKE_SPECIAL | INVOKE_INTERFACE => parameters.insert(0, named),
        _ => {}
    }
    Ok(Implementation { kind, named, method, parameters, result })
}

/// The linkage requirements in the documentation of `LambdaMetafactory`.
fn check(thread: &mut Thread, lambda: &Lambda) -> Spun<()> {
    let Lambda { factory, methods, instantiated, implementation, .. } = lambda;
    require(!lambda.name.starts_with(b"<") && lambda.interfaces.iter().all(|interface| interface.is_interface()))?;
    require(lambda.is_serializable == extends_serializable(lambda))?;
    // The library decides how an inherited method is named in the serial form.
    require(!lambda.is_serializable || implementation.method.class() == implementation.named)?;

    let captured = factory.parameters.len();
    require(implementation.parameters.len() == captured + instantiated.parameters.len())?;
    let passed = factory.parameters.iter().chain(&instantiated.parameters);
    for (position, (from, to)) in passed.zip(&implementation.parameters).enumerate() {
        require(match position {
            0 if implementation.has_receiver() => is_assignable(from, to),
            _ if position < captured => from == to,
            _ => is_adaptable(thread, from, to, false)?,
        })?;
    }
    let drops_result = instantiated.result.basic_type() == BasicType::Void;
    require(drops_result || is_adaptable(thread, implementation.result, instantiated.result, true)?)?;

    for (position, method) in methods.iter().enumerate() {
        require(methods[..position].iter().all(|earlier| earlier.descriptor != method.descriptor))?;
        require(method.parameters.len() == instantiated.parameters.len())?;
        require(instantiated.parameters.iter().zip(&method.parameters).all(|(from, to)| is_assignable(from, to)))?;
        require(is_adaptable(thread, instantiated.result, method.result, false)?)?;
    }
    Ok(())
}

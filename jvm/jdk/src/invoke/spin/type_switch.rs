//! Stands in for `SwitchBootstraps.typeSwitch`, where every label is a reference type.

use jvm_classfile::access::STATIC;
use jvm_classfile::opcode::{IFEQ, IFNONNULL, INSTANCEOF, INVOKESTATIC, POP};
use jvm_classfile::{BasicType, Kind};
use jvm_runtime::{CallLink, Class, Thread};

use super::arguments::Arguments;
use super::emit::{Emitter, SpunClass, link_to_last_method};
use super::stand_in::{Spun, StandIn, Unlinked, require};
use crate::invoke::site::Site;
use crate::invoke::types::Signature;

/// What the site gives for a null selector.
const NULL_CASE: i16 = -1;
const MAX_STACK: usize = 2;

/// For a site that gives the position of the first label that its selector matches, from a given position on.
pub const TYPE_SWITCH: StandIn = StandIn {
    class: b"java/lang/runtime/SwitchBootstraps",
    name: b"typeSwitch",
    descriptor: b"Ljava/lang/invoke/MethodType;[Ljava/lang/Object;)Ljava/lang/invoke/CallSite;",
    link,
};

fn link(thread: &mut Thread, site: &Site) -> Spun<CallLink> {
    let Signature { parameters, result, .. } = Signature::resolve(thread, site.caller, site.descriptor)?;
    let types = parameters.iter().chain([&result]).map(|class| class.basic_type());
    require(types.eq([BasicType::Object, BasicType::Int, BasicType::Int]) && !site.caller.is_hidden)?;
    let labels = Arguments::of(site).rest(|arguments| arguments.class(thread))?;
    let cases = i16::try_from(labels.len() + 1).map_err(|_| Unlinked::Declined)?;

    let mut class = SpunClass::new(&[site.caller.name, b"$$TypeSwitch"].concat());
    class.method(STATIC, b"typeSwitch", b"(Ljava/lang/Object;I)I", MAX_STACK, |emitter| {
        select(emitter, &labels, cases)
    })?;
    class.define(thread, site.caller, true).map(link_to_last_method)
}

/// There is a case for each label, and then the default.
fn select(emitter: &mut Emitter<'_>, labels: &[&Class], cases: i16) {
    let (selector, start) = (emitter.parameters[0], emitter.parameters[1]);
    let tests: Vec<_> = (0..cases.into()).map(|position| (position, emitter.code.label())).collect();
    let non_null = emitter.code.label();
    emitter.load(start).push_int(cases).call(INVOKESTATIC, b"java/util/Objects", b"checkIndex", b"(II)I").op(POP);
    emitter.load(selector).code.jump(IFNONNULL, non_null).push_int(NULL_CASE).return_value(Some(Kind::Int));
    emitter.code.bind(non_null);
    emitter.load(start).code.switch(&tests, tests[0].1).bind(tests[0].1);
    for (position, (label, &(_, next))) in (0..).zip(labels.iter().zip(&tests[1..])) {
        emitter.load(selector).class_op(INSTANCEOF, label.name).code.jump(IFEQ, next);
        emitter.code.push_int(position).return_value(Some(Kind::Int)).bind(next);
    }
    emitter.push_int(cases - 1);
}

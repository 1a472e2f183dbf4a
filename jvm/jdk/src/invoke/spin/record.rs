//! Stands in for `ObjectMethods`: a record's `equals`, `hashCode` and `toString`.

use jvm_classfile::access::STATIC;
use jvm_classfile::opcode::{
    CHECKCAST, GETFIELD, IADD, IF_ACMPEQ, IF_ICMPNE, IFEQ, IFNE, IMUL, INSTANCEOF, INVOKESTATIC, LCMP,
};
use jvm_classfile::reference_kind::{GET_FIELD, INVOKE_STATIC};
use jvm_classfile::{BasicType, Kind};
use jvm_runtime::{CallLink, Class, Field, KnownMethod, Thread, known};

use super::arguments::Arguments;
use super::concat::{ARGUMENT_TAG, CONSTANT_TAG, MAKE_CONCAT_WITH_CONSTANTS, MAX_SLOTS};
use super::convert::wrapper_name;
use super::emit::{Emitter, OBJECT, STRING, SpunClass, Variable, link_to_last_method, method_descriptor};
use super::stand_in::{LEADING_PARAMETERS, Spun, StandIn, Unlinked, require};
use crate::invoke::site::Site;

static SIMPLE_NAME: KnownMethod = KnownMethod::new(&known::CLASS, "getSimpleName", "()Ljava/lang/String;");

const OBJECTS: &[u8] = b"java/util/Objects";
const HASH_MULTIPLIER: i16 = 31;
/// Two values that may be wide.
const MAX_STACK: usize = 4;

/// For all three methods, which the site's name tells apart.
pub const OBJECT_METHODS: StandIn = StandIn {
    class: b"java/lang/runtime/ObjectMethods",
    name: b"bootstrap",
    descriptor: b"Ljava/lang/invoke/TypeDescriptor;Ljava/lang/Class;Ljava/lang/String;\
                  [Ljava/lang/invoke/MethodHandle;)Ljava/lang/Object;",
    link,
};

fn link(thread: &mut Thread, site: &Site) -> Spun<CallLink> {
    let mut arguments = Arguments::of(site);
    let (record, names) = (arguments.class(thread)?, arguments.string()?);
    require(record == site.caller && !record.is_hidden)?;
    let components = arguments.rest(|arguments| read_component(thread, record, arguments))?;
    let receiver = record.descriptor();
    let has_type = |more: &[u8], result| site.descriptor == method_descriptor([&receiver, more], result);

    let mut class = SpunClass::new(&[record.name, b"$$Record"].concat());
    match site.name {
        b"equals" if has_type(OBJECT, b"Z") => {
            class.method(STATIC, site.name, site.descriptor, MAX_STACK, |emitter| equals(emitter, record, &components))
        }
        b"hashCode" if has_type(b"", b"I") => {
            class.method(STATIC, site.name, site.descriptor, MAX_STACK, |emitter| hash_code(emitter, &components))
        }
        b"toString" if has_type(b"", STRING) => {
            let recipe = recipe(thread, record, names, components.len())?;
            add_to_string(&mut class, site, &recipe, &components)
        }
        _ => Err(Unlinked::Declined),
    }?;
    class.define(thread, record, true).map(link_to_last_method)
}

fn read_component(thread: &mut Thread, record: &'static Class, arguments: &mut Arguments<'_>) -> Spun<&'static Field> {
    let (kind, member) = arguments.handle()?;
    require(kind == GET_FIELD && record.pool().class_name(member.class) == record.name)?;
    // Resolving the getter's handle would load its type.
    thread.class_for_descriptor(record.loader, member.descriptor)?;
    let field = record.find_field(member.name, member.descriptor);
    field.filter(|field| field.class() == record && !field.is_static()).ok_or(Unlinked::Declined)
}

fn load_component(emitter: &mut Emitter<'_>, holder: Variable, field: &Field) {
    emitter.load(holder).field_op(GETFIELD, field.class().name, field.name(), field.descriptor());
}

/// The class that has static helpers for a component's type, and the descriptor under which they take it.
fn helper_for(field: &Field) -> (&'static [u8], &'static [u8]) {
    match field.basic_type {
        BasicType::Object => (OBJECTS, OBJECT),
        primitive => (wrapper_name(primitive), field.descriptor()),
    }
}

fn equals(emitter: &mut Emitter<'_>, record: &Class, components: &[&Field]) {
    let (this, other) = (emitter.parameters[0], emitter.parameters[1]);
    let (equal, unequal) = (emitter.code.label(), emitter.code.label());
    emitter.load(this).load(other).code.jump(IF_ACMPEQ, equal);
    emitter.load(other).class_op(INSTANCEOF, record.name).code.jump(IFEQ, unequal);
    emitter.load(other).class_op(CHECKCAST, record.name).store(other);
    // The library too compares the last component first.
    for field in components.iter().rev() {
        load_component(emitter, this, field);
        load_component(emitter, other, field);
        let (helper, operand) = helper_for(field);
        let mut call =
            |name, result| _ = emitter.call(INVOKESTATIC, helper, name, &method_descriptor([operand; 2], result));
        let if_unequal = match field.basic_type {
            BasicType::Object => {
                call(b"equals", b"Z");
                IFEQ
            }
            BasicType::Float | BasicType::Double => {
                call(b"compare", b"I");
                IFNE
            }
            BasicType::Long => {
                emitter.op(LCMP);
                IFNE
            }
            _ => IF_ICMPNE,
        };
        emitter.code.jump(if_unequal, unequal);
    }
    emitter.code.bind(equal).push_int(1).return_value(Some(Kind::Int)).bind(unequal).push_int(0);
}

fn hash_code(emitter: &mut Emitter<'_>, components: &[&Field]) {
    let this = emitter.parameters[0];
    emitter.push_int(0);
    for field in components {
        let (helper, operand) = helper_for(field);
        load_component(emitter.push_int(HASH_MULTIPLIER).op(IMUL), this, field);
        emitter.call(INVOKESTATIC, helper, b"hashCode", &method_descriptor([operand], b"I")).op(IADD);
    }
}

/// The recipe of a concatenation that gives `Point[x=1, y=2]`.
fn recipe(thread: &mut Thread, record: &'static Class, names: &[u8], components: usize) -> Spun<Vec<u8>> {
    let simple_name = SIMPLE_NAME.call(thread, &[record.mirror().into()])?.reference();
    let simple_name = thread.non_null(simple_name)?.obj(thread).to_mutf8();
    require(!simple_name.iter().chain(names).any(|&byte| matches!(byte, ARGUMENT_TAG | CONSTANT_TAG)))?;
    let names = names.split(|&byte| byte == b';').filter(|name| !name.is_empty());
    let items: Vec<Vec<u8>> = names.map(|name| [name, &[b'=', ARGUMENT_TAG]].concat()).collect();
    require(items.len() == components)?;
    Ok([&simple_name[..], b"[", &items.join(&b", "[..]), b"]"].concat())
}

fn add_to_string(class: &mut SpunClass, site: &Site, recipe: &[u8], components: &[&Field]) -> Spun<()> {
    let concatenation = method_descriptor(components.iter().map(|field| helper_for(field).1), STRING);
    let slots = jvm_classfile::descriptor::parameter_slots(&concatenation);
    require(slots <= MAX_SLOTS)?;
    let (pool, factory) = (&mut class.0.pool, &MAKE_CONCAT_WITH_CONSTANTS);
    let method = pool.method(factory.class, factory.name, &[LEADING_PARAMETERS, factory.descriptor].concat(), false);
    let (handle, recipe) = (pool.method_handle(INVOKE_STATIC, method), pool.string(recipe));
    let bootstrap = class.0.bootstrap_method(handle, &[recipe]);
    class.method(STATIC, site.name, site.descriptor, slots + 1, |emitter| {
        components.iter().for_each(|field| load_component(emitter, emitter.parameters[0], field));
        emitter.code.invoke_dynamic(emitter.pool.dynamic(bootstrap, factory.name, &concatenation));
    })
}

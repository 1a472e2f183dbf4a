//! The one generic proxy: hooks that turn each use of an object into a request.

use std::sync::Arc;
use std::time::Duration;

use jvm_classfile::descriptor;
use jvm_runtime::hooks::{ArrayCopy, Creation, CreationHook, Hooks, Place, Plain};
use jvm_runtime::{Class, Local, Method, Obj, Result, Thread, Value};

use super::bulk::{read_remotely, write_remotely};
use super::exchange::{ask, connect, exchange};
use crate::java::break_link;
use crate::node::node;
use crate::tables::Route;
use crate::values::{Proxy, check_type, is_bulk_method, is_copied, loader_of, route_of};
use crate::wire::{Action, Address, Member, Operation, Variable};

fn route(thread: &Thread, proxy: Local) -> Arc<Route> {
    route_of(proxy.obj(thread)).expect("only proxies have these hooks")
}

/// Does an action that gives a value of the type that `user` means by `result`.
fn act(
    thread: &mut Thread,
    proxy: Local,
    action: Action<'_>,
    values: &[Value],
    (result, user): (&[u8], &Class),
) -> Result<Value> {
    let route = route(thread, proxy);
    let value = ask(thread, &route.link, Operation::On(route.id, action), values)?;
    check_type(thread, &route.link, value, result, user).map(|()| value)
}

/// Does an action that gives a value of a primitive type, or none.
fn act_simply(thread: &mut Thread, proxy: Local, action: Action<'_>, values: &[Value], result: &[u8]) -> Result<Value> {
    act(thread, proxy, action, values, (result, proxy.obj(thread).class()))
}

/// A place's name, and its type as a descriptor with the class that uses that.
fn describe(object: Obj<'_>, place: Place) -> (Variable<'static>, (&'static [u8], &'static Class)) {
    match place {
        Place::Field(field) => {
            let member = Member { class: field.class().name, name: field.name(), descriptor: field.descriptor() };
            (Variable::Field(member), (field.descriptor(), field.class()))
        }
        Place::Element(index) => (Variable::Element(index as u32), (&object.class().name[1..], object.class())),
    }
}

/// Runs `method` where its first argument lives.
fn call_remotely(
    thread: &mut Thread,
    action: fn(Member<'static>) -> Action<'static>,
    method: &'static Method,
    arguments: &[Value],
) -> Result<Value> {
    let proxy = arguments[0].reference().expect("the first argument is a proxy");
    let member = Member { class: method.class().name, name: method.name(), descriptor: method.descriptor() };
    act(thread, proxy, action(member), &arguments[1..], (descriptor::return_type(method.descriptor()), method.class()))
}

impl Hooks for Proxy {
    fn get(&self, thread: &mut Thread, object: Local, place: Place) -> Result<Value> {
        let (variable, value_type) = describe(object.obj(thread), place);
        act(thread, object, Action::Get(variable), &[], value_type)
    }

    fn put(&self, thread: &mut Thread, object: Local, place: Place, value: Value) -> Result<()> {
        let (variable, _) = describe(object.obj(thread), place);
        act_simply(thread, object, Action::Put(variable), &[value], b"V").map(drop)
    }

    fn compare_and_exchange(
        &self,
        thread: &mut Thread,
        object: Local,
        place: Place,
        expected: Value,
        value: Value,
    ) -> Result<Value> {
        let (variable, value_type) = describe(object.obj(thread), place);
        act(thread, object, Action::CompareAndExchange(variable), &[expected, value], value_type)
    }

    fn read_elements(&self, thread: &mut Thread, source: Local, from: usize, target: Local) -> Result<()> {
        let copy = ArrayCopy { source, from, target, to: 0, count: target.obj(thread).length() };
        read_remotely(thread, &route(thread, source), copy)
    }

    fn write_elements(&self, thread: &mut Thread, target: Local, to: usize, source: Local) -> Result<()> {
        let copy = ArrayCopy { source, from: 0, target, to, count: source.obj(thread).length() };
        write_remotely(thread, &route(thread, target), copy)
    }

    fn copy_elements(&self, thread: &mut Thread, copy: ArrayCopy) -> Result<bool> {
        let [source, target] = [copy.source, copy.target].map(|array| array.obj(thread));
        match (route_of(source), route_of(target)) {
            (Some(from), None) if !target.is_hooked() => read_remotely(thread, &from, copy)?,
            (None, Some(to)) if !source.is_hooked() => write_remotely(thread, &to, copy)?,
            (Some(from), Some(to)) if from.link.id == to.link.id => {
                let action = Action::CopyTo(copy.from as u32, copy.to as u32, copy.count as u32);
                act_simply(thread, copy.source, action, &[copy.target.into()], b"V")?;
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn call(&self, thread: &mut Thread, method: &'static Method, arguments: &[Value]) -> Result<Value> {
        call_remotely(thread, Action::Call, method, arguments)
    }

    fn call_static(&self, thread: &mut Thread, method: &'static Method, arguments: &[Value]) -> Result<Value> {
        match is_bulk_method(method) {
            true => call_remotely(thread, Action::Bulk, method, arguments),
            false => Plain.call_static(thread, method, arguments),
        }
    }

    fn lock(&self, thread: &mut Thread, object: Local) -> Result<()> {
        act_simply(thread, object, Action::Lock, &[], b"V").map(drop)
    }

    /// It cannot throw. Whatever went wrong, closing the link releases the monitor, and the next use says why.
    fn unlock(&self, thread: &mut Thread, object: Local) -> bool {
        act_simply(thread, object, Action::Unlock, &[], b"Z").map_or_else(
            |_| {
                let cause = thread.take_exception().class();
                route(thread, object).link.close(format_args!("{cause} while leaving a monitor"));
                true
            },
            |was_held| was_held.int() != 0,
        )
    }

    fn holds_lock(&self, thread: &mut Thread, object: Local) -> Result<bool> {
        act_simply(thread, object, Action::HoldsLock, &[], b"Z").map(|holds| holds.int() != 0)
    }

    fn wait(&self, thread: &mut Thread, object: Local, timeout: Option<Duration>) -> Result<()> {
        act_simply(thread, object, Action::Wait(timeout), &[], b"V").map(drop)
    }

    fn notify(&self, thread: &mut Thread, object: Local, all: bool) -> Result<()> {
        act_simply(thread, object, Action::Notify(all), &[], b"V").map(drop)
    }

    fn identity_hash(&self, thread: &mut Thread, object: Local) -> Result<i32> {
        Ok(route(thread, object).hash)
    }
}

/// Sends a thread's `new` to the node at this address.
pub struct RemoteCreation(pub Address);

impl CreationHook for RemoteCreation {
    fn create(&self, thread: &mut Thread, Creation { class, lengths, .. }: Creation<'_>) -> Result<Option<Local>> {
        if is_copied(class) {
            return Ok(None);
        }
        let link = connect(thread, &self.0)?;
        if link.node == node().manager.node {
            return Ok(None);
        }
        let values: Vec<Value> =
            [class.mirror().into()].into_iter().chain(lengths.iter().map(|&length| length.into())).collect();
        let read = |thread: &mut Thread, made: &[Value], _: &[u8]| match *made {
            [Value::Ref(Some(made))] if made.obj(thread).class() == class => Ok(Some(made)),
            _ => Err(break_link(thread, &link, format_args!("it made something other than a {class}"))),
        };
        exchange(thread, &link, Operation::Create, &values[..].into(), |_| loader_of(class), read)
    }
}

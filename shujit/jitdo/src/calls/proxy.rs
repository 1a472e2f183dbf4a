//! The one generic proxy: hooks that turn each use of an object into a request.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use jvm_classfile::descriptor;
use jvm_runtime::hooks::{ArrayCopy, Creation, CreationHook, Hooking, Hooks, Place, Plain};
use jvm_runtime::{Class, Local, Method, Obj, Result, Thread, Value};

use super::bulk::{is_bulk_method, offer_bulk_methods, read_remotely, write_remotely};
use super::classes::loader_of;
use super::copies::{check_type, is_copied};
use super::exchange::{ask, connect, exchange};
use crate::java::{FAILURE, break_link, fail};
use crate::node::{give_back, node};
use crate::requests::Link;
use crate::tables::Route;
use crate::wire::{Action, Address, Home, Loan, Member, ObjectId, Operation, Variable};

struct Proxy;

/// How to reach what `object` stands for, if it is a proxy.
pub fn route_of(object: Obj<'_>) -> Option<Arc<Route>> {
    let number = object.state_of::<Proxy>()?.number.load(Relaxed);
    Some(node().imports.lock().unwrap().route(number))
}

/// An object that this node has lent.
pub fn find_lent(thread: &mut Thread, id: ObjectId) -> Result<Local> {
    let found = node().exports.lock().unwrap().find(thread, id);
    found.ok_or_else(|| fail(thread, "the object is gone: it was held by a connection that has closed"))
}

/// The object that `lender` has sent, or its proxy; and whether that needs the loan.
///
/// A third node's object is borrowed from its home at once, so that the lender may go away. Only if the home
/// cannot be reached does the lender relay.
pub fn receive_loan(
    thread: &mut Thread,
    lender: &Arc<Link>,
    loan: &Loan,
    class: &'static Class,
    interfaces: &[&'static Class],
) -> Result<(Local, bool)> {
    let &Loan { id, hash, length, .. } = loan;
    if id.home == node().manager.node {
        return find_lent(thread, id).map(|object| (object, false));
    }
    if let Some(known) = node().imports.lock().unwrap().reuse(thread, id, lender) {
        return Ok(known);
    }
    if class.is_array() {
        offer_bulk_methods(thread)?;
    }
    let fresh = thread.new_hooked(Hooking { hooks: &Proxy, class, length, interfaces })?;
    let direct = loan.home.as_ref().map(|home| borrow(thread, lender, id, home)).transpose()?.flatten();
    let link = direct.unwrap_or_else(|| lender.clone());
    let home = loan.home.clone().filter(|_| link.node != id.home);
    let home = home.unwrap_or_else(|| Home { address: link.address.clone(), is_dialable: link.is_dialable });

    let mut imports = node().imports.lock().unwrap();
    let (proxy, is_kept) = imports.reuse(thread, id, &link).unwrap_or_else(|| {
        let (proxy, number) = imports.add(thread, fresh.obj(thread), Route { id, hash, home, link: link.clone() });
        proxy.state_of::<Proxy>().expect("it is a proxy").number.store(number, Relaxed);
        (thread.root(proxy), true)
    });
    drop(imports);
    if link.id != lender.id && !is_kept {
        give_back(thread, &link, &[(id, 1)]);
    }
    Ok((proxy, is_kept && link.id == lender.id))
}

/// Gets a loan from an object's home, and gives the link to that.
fn borrow(thread: &mut Thread, lender: &Link, id: ObjectId, home: &Home) -> Result<Option<Arc<Link>>> {
    let manager = node().manager;
    let mut link = manager.link_to(id.home);
    if link.is_none() && home.is_dialable && !node().acquaintance(lender, |it| it.unreachable.contains(&id.home)) {
        // Seen from here, the address may be another node's.
        link = thread.blocking(|| manager.connect(&home.address)).ok().filter(|link| link.node == id.home);
        node().acquaintance(lender, |it| link.is_none() && it.unreachable.insert(id.home));
    }
    let Some(link) = link else { return Ok(None) };
    match ask(thread, &link, Operation::On(id, Action::Borrow), &[]) {
        Err(_) if thread.is_throwing(&FAILURE) => {
            thread.take_exception();
            Ok(None)
        }
        answer => answer.map(|_| Some(link)),
    }
}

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
            [class.mirror().into()].into_iter().chain(lengths.iter().map(|&it| it.into())).collect();
        let read = |thread: &mut Thread, made: &[Value], _: &[u8]| match *made {
            [Value::Ref(Some(made))] if made.obj(thread).class() == class => Ok(Some(made)),
            _ => Err(break_link(thread, &link, format_args!("it made something else than a {class}"))),
        };
        exchange(thread, &link, Operation::Create, &values[..].into(), |_| loader_of(class), read)
    }
}

//! Objects that pass by reference: finding those that we have lent, and making proxies for those that we are lent.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use jvm_runtime::hooks::Hooking;
use jvm_runtime::{Class, Local, Obj, Result, Thread};

use super::bulk_methods::offer_bulk_methods;
use super::errands::Errands;
use crate::java::fail;
use crate::node::{give_back, node};
use crate::requests::Link;
use crate::tables::Route;
use crate::wire::{Home, Loan, ObjectId};

/// The hooks of every proxy. What they do is in `calls`.
pub struct Proxy;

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
    errands: &dyn Errands,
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
    let direct = loan.home.as_ref().map(|home| borrow(thread, errands, lender, id, home)).transpose()?.flatten();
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
fn borrow(
    thread: &mut Thread,
    errands: &dyn Errands,
    lender: &Link,
    id: ObjectId,
    home: &Home,
) -> Result<Option<Arc<Link>>> {
    let manager = node().manager;
    let mut link = manager.link_to(id.home);
    if link.is_none() && home.is_dialable && !node().acquaintance(lender, |known| known.unreachable.contains(&id.home))
    {
        // Seen from here, the address may be another node's.
        link = thread.blocking(|| manager.connect(&home.address)).ok().filter(|link| link.node == id.home);
        node().acquaintance(lender, |known| link.is_none() && known.unreachable.insert(id.home));
    }
    let Some(link) = link else { return Ok(None) };
    Ok(errands.borrow(thread, &link, id)?.then_some(link))
}

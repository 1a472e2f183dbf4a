//! Fetching class files from the nodes that have them.

use jvm_runtime::{Class, Loader, Local, Result, Thread, Value};
use rustc_hash::FxHashSet;

use super::classes::{loader_of, same_class, space_of, try_class};
use super::errands::{Errands, Fetched};
use super::pack::{Bulk, Cargo};
use crate::actor::Actor;
use crate::node::node;
use crate::requests::Link;
use crate::tables::digest_of;
use crate::wire::SpaceId;

impl Fetched {
    fn from(loader: &Loader, class: &'static Class) -> Self {
        if class.loader == loader { Self::File(class.bytes().into_owned()) } else { Self::Delegated(class) }
    }
}

impl From<Option<Fetched>> for Cargo<'_> {
    fn from(fetched: Option<Fetched>) -> Self {
        match fetched {
            Some(Fetched::File(bytes)) => Cargo { bulk: Bulk::Bytes(bytes), ..Cargo::default() },
            Some(Fetched::Delegated(class)) => Value::from(class.mirror()).into(),
            None => Cargo::default(),
        }
    }
}

/// Looks for a class of a space: here, then on the nodes that know the space, its origin first, then in its
/// stand-in. It takes no loader's lock but that of a program's own, so two nodes cannot deadlock on a name.
pub fn fetch(
    thread: &mut Thread,
    errands: &dyn Errands,
    id: SpaceId,
    name: &[u8],
    asker: Option<&Link>,
) -> Result<Option<Fetched>> {
    let known = node().spaces.lock().unwrap().get(id).and_then(|space| {
        let sources = space.sources.iter().filter(|source| asker.is_none_or(|asker| asker.node != source.node));
        Some((space.loader(thread)?, space.stand_in(thread), sources.cloned().collect::<Vec<_>>()))
    });
    let Some((loader, stand_in, sources)) = known else { return Ok(None) };
    let is_own = id.origin == node().manager.node;
    let here = if is_own { try_class(thread, loader, name) } else { loader.find_loaded(name) };
    let (actor, wanted) = (Actor::of(thread), (id, name.to_vec()));
    if here.is_some() || is_own || actor.fetching.lock().unwrap().contains(&wanted) {
        return Ok(here.map(|class| Fetched::from(loader, class)));
    }
    actor.fetching.lock().unwrap().push(wanted);
    let found = sources.iter().find_map(|source| errands.fetch(thread, source, id, name, stand_in).transpose());
    actor.fetching.lock().unwrap().pop();
    let from_stand_in = |loader| try_class(thread, loader, name).map(|class| Fetched::from(loader, class));
    Ok(found.transpose()?.or_else(|| stand_in.and_then(from_stand_in)))
}

/// For a mirror's `findClass`: a `Class`, a class file to define, or null.
pub fn find_remote_class(
    thread: &mut Thread,
    errands: &dyn Errands,
    mirror: &'static Loader,
    name: &[u8],
) -> Result<Option<Local>> {
    let id = space_of(thread, mirror);
    let bytes = match fetch(thread, errands, id, name, None)? {
        Some(Fetched::File(bytes)) => bytes,
        Some(Fetched::Delegated(class)) => return Ok(Some(class.mirror())),
        None => return Ok(None),
    };
    // A class that is not public must stay in the loader of its package.
    let stand_in = node().spaces.lock().unwrap().get(id).and_then(|space| space.stand_in(thread));
    match stand_in.and_then(|loader| same_class(thread, loader, name, digest_of(&bytes))) {
        Some(class) if class.is_public() => Ok(Some(class.mirror())),
        _ => thread.new_array_of(&bytes).map(Some),
    }
}

/// Loads every class that a fetched `root` names, and so on, so that its instances can outlive their program.
pub fn preload_classes(thread: &mut Thread, root: &'static Class) {
    let (mut pending, mut seen) = (vec![root.element()], FxHashSet::default());
    while let Some(class) = pending.pop() {
        let is_fetched = |loader| space_of(thread, loader).origin != node().manager.node;
        if loader_of(class).is_some_and(is_fetched) && seen.insert(class.id()) {
            let pool = class.pool();
            for index in 1..pool.len() as u16 {
                if let Some(name) = pool.get_class_name(index) {
                    pending.extend(thread.scope(|thread| try_class(thread, class.loader, name)).map(Class::element));
                }
            }
        }
    }
}

//! Naming classes for other nodes, and finding the classes that they name.
//!
//! Each program's loader is mirrored by a loader of its own, so versions never collide. But programs that share
//! objects must agree on classes. So a name is first tried in its *context*, the loader of the code that will use
//! it: if that is another program's and has the same class file, its class is taken.

use std::sync::Arc;

use jvm_classfile::{BasicType, descriptor};
use jvm_runtime::exceptions::LINKAGE;
use jvm_runtime::{Class, Loader, Local, Result, Thread};

use crate::java::{PLATFORM_LOADER, REMOTE_LOADER, fail, refuse};
use crate::node::node;
use crate::requests::Link;
use crate::tables::{Digest, digest_of};
use crate::wire::{ClassName, ClassSource, SpaceId};

/// The loader of the code that will use a class. Its object is alive.
pub type Context = Option<&'static Loader>;

/// The loader of `class`, unless that is the library's.
pub fn loader_of(class: &'static Class) -> Context {
    Some(class.loader).filter(|loader| !loader.is_privileged())
}

/// The loader of the innermost method on the stack that is not the library's.
pub fn program_loader(thread: &Thread) -> Context {
    thread.activations().find_map(|activation| loader_of(activation.method.class()))
}

/// The space of a program's loader. One of our own gets its name now, if it has none.
pub fn space_of(thread: &Thread, loader: &'static Loader) -> SpaceId {
    let (manager, mut spaces) = (node().manager, node().spaces.lock().unwrap());
    spaces.id_of(thread, loader).unwrap_or_else(|| {
        let id = SpaceId { origin: manager.node, serial: manager.next_serial() };
        spaces.add(thread, id, Local::in_root(loader.object).expect("only the boot loader is null"));
        id
    })
}

/// The space and digest of a program's class.
fn identify(thread: &Thread, class: &'static Class) -> (SpaceId, Digest) {
    let id = space_of(thread, class.loader);
    let mut spaces = node().spaces.lock().unwrap();
    let digests = &mut spaces.get(id).expect("the loader is alive").digests;
    let digest = digests.get(class.name).copied().flatten().unwrap_or_else(|| {
        let digest = digest_of(&class.bytes());
        digests.insert(class.name.to_vec(), Some(digest));
        digest
    });
    (id, digest)
}

/// How other nodes know `class`.
pub fn name_class(thread: &mut Thread, class: &'static Class) -> Result<ClassName<'static>> {
    let element = class.element();
    let source = if element.is_hidden {
        return Err(fail(thread, format_args!("the hidden class {element} cannot leave its node")));
    } else if element.is_primitive() {
        ClassSource::Primitive
    } else if element.loader.is_privileged() {
        ClassSource::Library
    } else {
        let (space, digest) = identify(thread, element);
        ClassSource::Program { space, digest }
    };
    Ok(ClassName { element: element.name, dimensions: descriptor::dimensions(class.name) as u8, source })
}

/// The class that `link` means by `name`. It stays loaded in the open scope.
pub fn resolve_class(
    thread: &mut Thread,
    name: &ClassName<'_>,
    link: &Arc<Link>,
    context: Context,
) -> Result<&'static Class> {
    let element = match name.source {
        ClassSource::Primitive => {
            let mut types = BasicType::PRIMITIVES.into_iter().chain([BasicType::Void]);
            let found = types.find(|basic_type| basic_type.name().as_bytes() == name.element);
            Class::primitive(found.ok_or_else(|| refuse(thread, link, "an unknown primitive type"))?)
        }
        ClassSource::Library => library_class(thread, name.element)?,
        ClassSource::Program { space, digest } => resolve_in_space(thread, name.element, space, digest, link, context)?,
    };
    (0..name.dimensions).try_fold(element, |class, _| thread.array_class(class))
}

fn library_class(thread: &mut Thread, name: &[u8]) -> Result<&'static Class> {
    if let Some(class) = Loader::boot().find_loaded(name) {
        return Ok(class);
    }
    let loader = PLATFORM_LOADER.call(thread, &[])?.reference();
    thread.require_class(Loader::of(loader.map(|loader| loader.obj(thread))), name)
}

fn resolve_in_space(
    thread: &mut Thread,
    name: &[u8],
    id: SpaceId,
    digest: Digest,
    link: &Arc<Link>,
    context: Context,
) -> Result<&'static Class> {
    let own_node = node().manager.node;
    let context = context.map(|loader| (loader, space_of(thread, loader).origin));
    let context = context.filter(|&(_, origin)| origin != id.origin && id.origin != own_node);
    let shared = context.and_then(|(loader, _)| same_class(thread, loader, name, digest));
    // Until a caller needs a space of its own, it may still join another's.
    if let (Some(class), Some((loader, origin))) = (shared, context)
        && origin != own_node
    {
        note_source(thread, space_of(thread, loader), link, None);
        return Ok(class);
    }
    let loader = loader_of_space(thread, id, name)?;
    if id.origin != own_node {
        note_source(thread, id, link, context.filter(|&(_, origin)| origin == own_node).map(|(loader, _)| loader));
    }
    let class = shared.map_or_else(|| thread.require_class(loader, name), Ok)?;
    if loader_of(class).is_none() || identify(thread, class).1 != digest {
        return Err(thread.throw(&LINKAGE, format_args!("{link} has another version of {class}")));
    }
    Ok(class)
}

/// Notes that `link` can supply classes of a space, and that `stand_in` may have them too.
pub fn note_source(thread: &Thread, id: SpaceId, link: &Arc<Link>, stand_in: Context) {
    if let Some(space) = node().spaces.lock().unwrap().get(id) {
        space.heard_from(thread, id, link);
        stand_in.inspect(|loader| space.offer_stand_in(thread, loader));
    }
}

/// The loader of a space, rooted. Another node's is mirrored on first use.
fn loader_of_space(thread: &mut Thread, id: SpaceId, wanted: &[u8]) -> Result<&'static Loader> {
    if let Some(loader) = node().spaces.lock().unwrap().get(id).and_then(|space| space.loader(thread)) {
        return Ok(loader);
    }
    if id.origin == node().manager.node {
        return Err(fail(thread, format_args!("the loader of {} has been collected", descriptor::dotted(wanted))));
    }
    let class = REMOTE_LOADER.get(thread)?;
    let mirror = thread.construct(class, "()V", &[])?;
    Ok(node().spaces.lock().unwrap().add(thread, id, mirror))
}

/// The class that `loader` gives for `name`, if it can give one.
pub fn try_class(thread: &mut Thread, loader: &'static Loader, name: &[u8]) -> Option<&'static Class> {
    thread.find_class(loader, name).unwrap_or_else(|_| {
        thread.take_exception();
        None
    })
}

/// The class that a program's `loader` gives for `name`, if that has this digest.
pub fn same_class(thread: &mut Thread, loader: &'static Loader, name: &[u8], digest: Digest) -> Option<&'static Class> {
    let id = space_of(thread, loader);
    let is_missing = node().spaces.lock().unwrap().get(id)?.digests.get(name) == Some(&None);
    let found = if is_missing { loader.find_loaded(name) } else { try_class(thread, loader, name) };
    if found.is_none() && !is_missing {
        node().spaces.lock().unwrap().get(id)?.digests.insert(name.to_vec(), None);
    }
    found.filter(|&class| class.is_instance() && loader_of(class).is_some() && identify(thread, class).1 == digest)
}

//! Class spaces: a program's class loader on its own node, and the loader that mirrors it on each other node.

use std::sync::Arc;

use jvm_runtime::{Global, Loader, Local, Thread};
use ring::digest::{SHA256, digest};
use rustc_hash::FxHashMap;

use crate::requests::Link;
use crate::wire::{NodeId, SpaceId};

/// Tells versions of a class apart.
pub type Digest = [u8; 16];

/// The digest of a class file.
pub fn digest_of(class_file: &[u8]) -> Digest {
    *digest(&SHA256, class_file).as_ref().first_chunk().expect("SHA-256 is longer")
}

/// One space, as this node has it.
pub struct Space {
    /// Weak: the `ClassLoader`.
    loader: Global,
    /// Keeps a mirror, and so its static fields, while its origin is connected.
    pin: Option<Global>,
    /// Weak: a loader of this node's own program that has met the space, and may have the same classes.
    stand_in: Option<Global>,
    /// The links that have named it, and so can say more.
    pub sources: Vec<Arc<Link>>,
    /// By name, the digest of the class that the loader gives; `None` if it gives none.
    pub digests: FxHashMap<Vec<u8>, Option<Digest>>,
}

fn rooted(thread: &Thread, loader: &Global) -> Option<&'static Loader> {
    let object = thread.load(loader.slot())?;
    thread.root(object);
    Some(Loader::of(Some(object)))
}

impl Space {
    /// Its loader, rooted, unless that has died.
    pub fn loader(&self, thread: &Thread) -> Option<&'static Loader> {
        rooted(thread, &self.loader)
    }

    /// Its stand-in, rooted.
    pub fn stand_in(&self, thread: &Thread) -> Option<&'static Loader> {
        rooted(thread, self.stand_in.as_ref()?)
    }

    /// Makes `loader` the stand-in, unless there is one.
    pub fn offer_stand_in(&mut self, thread: &Thread, loader: &Loader) {
        if self.stand_in.is_none() {
            self.stand_in = thread.load(loader.object).map(|object| Global::new(object, true));
        }
    }

    /// Notes that `link` has named the space `id`, which this is.
    pub fn heard_from(&mut self, thread: &Thread, id: SpaceId, link: &Arc<Link>) {
        if link.is_open() && self.sources.iter().all(|source| source.id != link.id) {
            let is_origin = link.node == id.origin;
            self.sources.insert(if is_origin { 0 } else { self.sources.len() }, link.clone());
            if is_origin {
                self.pin = thread.load(self.loader.slot()).map(|loader| Global::new(loader, false));
            }
        }
    }
}

/// All spaces that this node has named or heard of.
#[derive(Default)]
pub struct Spaces {
    by_id: FxHashMap<SpaceId, Space>,
    /// By the address of a `Loader`, which a later one may take over.
    ids: FxHashMap<usize, SpaceId>,
}

fn address_of(loader: &Loader) -> usize {
    std::ptr::from_ref(loader).addr()
}

impl Spaces {
    /// The space with this name.
    pub fn get(&mut self, id: SpaceId) -> Option<&mut Space> {
        self.by_id.get_mut(&id)
    }

    /// The name of a loader's space, if it has one.
    pub fn id_of(&self, thread: &Thread, loader: &Loader) -> Option<SpaceId> {
        let is_current = |id: &SpaceId| {
            self.by_id.get(id).is_some_and(|space| thread.load(space.loader.slot()) == thread.load(loader.object))
        };
        self.ids.get(&address_of(loader)).copied().filter(is_current)
    }

    /// Makes `loader` that of the space `id`, unless another has become so meanwhile. Returns the one that is.
    pub fn add(&mut self, thread: &Thread, id: SpaceId, loader: Local) -> &'static Loader {
        self.get(id).and_then(|space| space.loader(thread)).unwrap_or_else(|| {
            let object = loader.obj(thread);
            let (sources, digests) = Default::default();
            self.by_id
                .insert(id, Space { loader: Global::new(object, true), pin: None, stand_in: None, sources, digests });
            self.ids.insert(address_of(Loader::of(Some(object))), id);
            Loader::of(Some(object))
        })
    }

    /// Whether any space has come from `origin`.
    pub fn has_any_from(&self, origin: NodeId) -> bool {
        self.by_id.keys().any(|id| id.origin == origin)
    }

    /// Forgets a link that has closed.
    pub fn forget_link(&mut self, link: &Link) {
        for (id, space) in &mut self.by_id {
            space.sources.retain(|source| source.id != link.id);
            space.pin.take_if(|_| space.sources.iter().all(|source| source.node != id.origin));
        }
    }

    /// Forgets the spaces whose loaders have died.
    pub fn sweep(&mut self, thread: &Thread) {
        self.by_id.retain(|_, space| thread.load(space.loader.slot()).is_some());
        self.ids.retain(|_, id| self.by_id.contains_key(id));
    }
}

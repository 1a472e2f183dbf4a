//! The Java thread that acts for a logical thread on this node.

use std::any::Any;
use std::sync::{Arc, Mutex};

use jvm_runtime::{Companion, Global, Local, Obj, Result, Thread};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::node::node;
use crate::requests::{Engagement, Link, Strand};
use crate::wire::{Envelope, SpaceId, StrandId};

static ACTORS: Mutex<FxHashMap<StrandId, Arc<Actor>>> = Mutex::new(FxHashMap::with_hasher(FxBuildHasher));

/// A monitor that is held for a caller.
struct HeldLock {
    object: Global,
    link: Engagement,
}

/// A program's thread that has made a call, or a worker that serves another node's thread.
pub struct Actor {
    pub strand: Arc<Strand>,
    /// Whether it is a worker.
    pub is_worker: bool,
    /// Held from counting an interrupt until it is flagged, and while a reply takes the flag, so none is lost.
    pub interrupting: Mutex<()>,
    /// The classes that it is fetching, so that a search does not go round in circles.
    pub fetching: Mutex<Vec<(SpaceId, Vec<u8>)>>,
    /// Dropped when the thread ends, for the last reference to the actor may go outside the VM.
    java_thread: Mutex<Option<Global>>,
    /// The links that it has called, whose nodes keep a worker for it.
    callees: Mutex<Vec<Arc<Link>>>,
    locks: Mutex<Vec<HeldLock>>,
}

impl Actor {
    /// Makes `java_thread` the actor of `strand`.
    pub fn appoint(strand: Arc<Strand>, java_thread: Obj<'_>, is_worker: bool) -> Arc<Self> {
        let (interrupting, fetching, callees, locks) = Default::default();
        let java_thread = Mutex::new(Some(Global::new(java_thread, false)));
        let actor = Arc::new(Self { strand, is_worker, interrupting, fetching, java_thread, callees, locks });
        ACTORS.lock().unwrap().insert(actor.strand.id, actor.clone());
        actor
    }

    /// The actor of a logical thread, if it has one here.
    pub fn of_strand(id: StrandId) -> Option<Arc<Self>> {
        ACTORS.lock().unwrap().get(&id).cloned()
    }

    /// The current thread's actor. Its first call starts a logical thread.
    pub fn of(thread: &Thread) -> Arc<Self> {
        let known = thread.companion().and_then(|companion| (companion as Arc<dyn Any + Send + Sync>).downcast().ok());
        known.unwrap_or_else(|| {
            let java_thread = thread.load(&thread.context.java_thread).expect("Java code runs in a Thread");
            let actor = Self::appoint(node().manager.new_strand(), java_thread, false);
            thread.set_companion(actor.clone());
            actor
        })
    }

    /// Its `Thread`, rooted, unless that has ended.
    pub fn java_thread(&self, thread: &Thread) -> Option<Local> {
        thread.load(self.java_thread.lock().unwrap().as_ref()?.slot()).map(|object| thread.root(object))
    }

    /// `Thread.interrupt`, keeping any exception in flight. A program's override has run once already.
    pub fn interrupt(&self, thread: &mut Thread) -> Result<()> {
        thread.scope(|thread| {
            let in_flight = thread.pending_exception().is_some().then(|| thread.catch());
            if let Some(target) = self.java_thread(thread) {
                let library_class = target.obj(thread).class().ancestry().find(|class| class.loader.is_privileged());
                let interrupt = library_class.and_then(|class| class.inherited_method(b"interrupt", b"()V"));
                thread.call(interrupt.expect("a Thread has it"), &[target.into()])?;
            }
            in_flight.inspect(|exception| _ = thread.throw_object(exception.obj(thread)));
            Ok(())
        })
    }

    /// Notes that it calls by `link`.
    pub fn note_callee(&self, link: &Arc<Link>) {
        let mut callees = self.callees.lock().unwrap();
        if callees.iter().all(|known| known.id != link.id) {
            callees.retain(|known| known.is_open());
            callees.push(link.clone());
        }
    }

    /// Enters a monitor for the caller at `link`.
    pub fn lock(&self, thread: &mut Thread, object: Local, link: &Arc<Link>) -> Result<()> {
        thread.lock(object)?;
        self.locks
            .lock()
            .unwrap()
            .push(HeldLock { object: Global::new(object.obj(thread), false), link: link.engage() });
        Ok(())
    }

    /// Leaves a monitor that was entered for the caller at `link`. Returns whether there was one.
    pub fn unlock(&self, thread: &mut Thread, object: Local, link: &Link) -> bool {
        self.unlock_newest(thread, |thread, held| {
            held.link.id == link.id && thread.load(held.object.slot()) == Some(object.obj(thread))
        })
    }

    /// Leaves the monitors of callers that have died or ended.
    pub fn drop_abandoned_locks(&self, thread: &mut Thread) {
        while self.unlock_newest(thread, |_, held| self.strand.is_abandoned_by(&held.link)) {
            // Leaving a proxy's monitor is a call, whose wait may have used up other news.
            self.strand.nudge();
        }
    }

    fn unlock_newest(&self, thread: &mut Thread, is_meant: impl Fn(&Thread, &HeldLock) -> bool) -> bool {
        let mut locks = self.locks.lock().unwrap();
        let Some(position) = locks.iter().rposition(|held| is_meant(thread, held)) else { return false };
        let held = locks.remove(position);
        drop(locks);
        let object = Local::in_root(held.object.slot()).expect("the root is strong");
        thread.unlock(object).map_err(|_| thread.take_exception()).is_ok()
    }

    /// A link that it holds a monitor for.
    pub fn lock_holder(&self) -> Option<Arc<Link>> {
        self.locks.lock().unwrap().first().map(|held| Arc::clone(&held.link))
    }

    /// Ends its part: the strand is forgotten here, and on the nodes that it has called.
    pub fn dismiss(&self, thread: &mut Thread) {
        self.java_thread.lock().unwrap().take();
        self.locks.lock().unwrap().clear();
        ACTORS.lock().unwrap().remove(&self.strand.id);
        let callees = std::mem::take(&mut *self.callees.lock().unwrap());
        thread.blocking(|| callees.iter().for_each(|link| link.signal(Envelope::Retire(self.strand.id))));
        node().manager.retire(&self.strand);
    }
}

impl Companion for Actor {
    fn interrupted(&self) {
        self.strand.nudge();
    }

    fn ended(&self, thread: &mut Thread) {
        self.dismiss(thread);
    }
}

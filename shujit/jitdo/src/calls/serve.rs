//! The callee's side of a call, and the threads that serve.

use std::sync::Arc;

use jvm_runtime::exceptions::STACK_OVERFLOW;
use jvm_runtime::{Result, Thread, Thrown, Value};

use super::pack::{Bulk, Cargo, Packer};
use super::perform::Service;
use crate::actor::Actor;
use crate::java::{NEW_WORKER, OWN_FRAMES, START, break_link, fail};
use crate::node::node;
use crate::requests::{Event, Incoming, Link, Outgoing, Strand};
use crate::wire::{Envelope, Outcome, Release, Reply, Request, StrandId, decode, encode};

/// Beyond this many calls within each other, a stack overflow goes without its trace: a runaway recursion
/// between nodes would else copy a full one at each of its thousands of steps back.
const DEEP_NESTING: usize = 16;

/// Serves one request, and gives the reply. Whatever goes wrong goes to the caller.
pub fn serve(thread: &mut Thread, actor: &Actor, request: &Incoming) -> Outgoing {
    thread.scope(|thread| {
        let result = perform(thread, actor, request);
        let mut answer = Answer { actor, request, interruption: None };
        let frame = result.and_then(|cargo| answer.frame(thread, Outcome::Returned, &cargo));
        // If a throwable cannot go, the one that says why can.
        let frame = frame.or_else(|_| answer.frame_of_exception(thread)).or_else(|_| answer.frame_of_exception(thread));
        let frame = frame.or_else(|_| {
            let is_overflow = STACK_OVERFLOW.has_instance(thread.take_exception());
            answer.frame(
                thread,
                if is_overflow { Outcome::OutOfStack } else { Outcome::OutOfMemory },
                &Cargo::default(),
            )
        });
        Outgoing { link: Arc::clone(&request.link), frame: frame.expect("an empty reply needs no room") }
    })
}

/// Sends what was held back, for the thread has something else to do than wait.
pub fn send_now(thread: &mut Thread, unsent: Option<Outgoing>) {
    if let Some(outgoing) = unsent {
        thread.blocking(|| outgoing.send());
    }
}

fn perform(thread: &mut Thread, actor: &Actor, incoming: &Incoming) -> Result<Cargo<'static>> {
    let link: &Arc<Link> = &incoming.link;
    let request: Request<'_> = decode(incoming.body.rest()).map_err(|malformed| break_link(thread, link, malformed))?;
    if request.is_interrupted {
        actor.interrupt(thread)?;
    }
    Service { actor, link }.perform(thread, request.operation, &request.parcel)
}

/// The reply to a request.
struct Answer<'a> {
    actor: &'a Actor,
    request: &'a Incoming,
    /// The interrupt flag and the count of interrupts, once they have been taken.
    interruption: Option<(bool, u32)>,
}

impl Answer<'_> {
    fn frame(&mut self, thread: &mut Thread, outcome: Outcome, cargo: &Cargo<'_>) -> Result<Vec<u8>> {
        let packer = Packer::pack(thread, &self.request.link, &cargo.values, false)?;
        let (is_interrupted, interrupts) = *self.interruption.get_or_insert_with(|| {
            let _guard = thread.lock_blocking(&self.actor.interrupting);
            (thread.is_interrupted(true), self.actor.strand.finish(self.request))
        });
        let frame = packer.frame(thread, &cargo.bulk, |parcel| {
            encode(&(Envelope::Reply(self.request.call), Reply { outcome, is_interrupted, interrupts, parcel }))
        });
        frame.map_err(|error| fail(thread, format_args!("cannot reply: {error}")))
    }

    fn frame_of_exception(&mut self, thread: &mut Thread) -> Result<Vec<u8>> {
        if thread.is_throwing(&STACK_OVERFLOW) && self.actor.strand.depth() > DEEP_NESTING {
            return Err(Thrown);
        }
        let throwable = Value::from(thread.catch());
        let values = vec![throwable, OWN_FRAMES.call(thread, &[throwable])?];
        self.frame(thread, Outcome::Threw, &Cargo { values: values.into(), bulk: Bulk::None })
    }
}

/// A worker's life: it serves one logical thread until that has ended, or the node that it came from is lost.
///
/// It stays between calls because monitors, `ReentrantLock` and `ThreadLocal` all know the thread by it.
pub fn work(thread: &mut Thread, id: StrandId) {
    let actor = node().actors.lock().unwrap()[&id].clone();
    thread.set_companion(actor.clone());
    let strand = &actor.strand;
    // Callers can form a circle, so only one of them keeps the worker: the origin, or else the first.
    let mut links: Option<(Arc<Link>, Arc<Link>)> = None;
    let mut unsent = None;
    loop {
        strand.take_news();
        if let Some(request) = strand.take_request() {
            send_now(thread, unsent.take());
            unsent = Some(serve(thread, &actor, &request));
            let patron = links.map(|(patron, _)| patron).filter(|_| request.link.node != id.origin);
            links = Some((patron.unwrap_or_else(|| Arc::clone(&request.link)), Arc::clone(&request.link)));
            continue;
        }
        let Some((patron, latest)) = &mut links else { return };
        let is_abandoned = strand.is_abandoned_by(patron);
        actor.drop_abandoned_locks(thread);
        match (is_abandoned, actor.lock_holder()) {
            (false, _) => thread.blocking(|| node().manager.await_news(strand, latest, unsent.take())),
            (true, Some(holder)) => *patron = holder,
            (true, None) => return send_now(thread, unsent),
        }
    }
}

/// Waits for the request manager's next event, and acts on it. It never waits for a peer.
pub fn dispatch_event(thread: &mut Thread) -> Result<()> {
    match thread.blocking(|| node().events.lock().unwrap().recv()).expect("the manager lives for ever") {
        Event::Stranded(strand) => start_worker(thread, &strand).inspect_err(|_| {
            while let Some(request) = strand.take_request() {
                request.link.close("no thread could be started for its call");
            }
            let actor = node().actors.lock().unwrap().get(&strand.id).cloned();
            actor.map_or_else(|| node().manager.retire(&strand), |actor| actor.dismiss(thread));
        })?,
        Event::Interrupt(strand, link, serial) => {
            let Some(actor) = node().actors.lock().unwrap().get(&strand.id).cloned() else { return Ok(()) };
            let _guard = thread.lock_blocking(&actor.interrupting);
            if strand.count_interrupt(&link, serial) {
                actor.interrupt(thread)?;
            }
        }
        Event::Notice(link, body) => match decode(body.rest()) {
            Ok(Release(loans)) => {
                let mut exports = node().exports.lock().unwrap();
                loans.into_iter().for_each(|(id, count)| exports.release(id, &link, count));
            }
            Err(malformed) => link.close(malformed),
        },
        Event::Closed(link) => node().forget_link(&link),
    }
    Ok(())
}

fn start_worker(thread: &mut Thread, strand: &Arc<Strand>) -> Result<()> {
    let id = [strand.id.origin.0, strand.id.serial].map(|half| Value::Long(half as i64));
    let worker = NEW_WORKER.call(thread, &id)?.reference().expect("a worker was made");
    Actor::appoint(strand.clone(), worker.obj(thread), true);
    START.call(thread, &[worker.into()]).map(drop)
}

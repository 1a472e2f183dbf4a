//! The threads that serve other nodes' threads, and the one that starts them.

use std::sync::Arc;

use jvm_runtime::{Result, Thread, Value};

use super::exchange::Caller;
use super::serve::{send_now, serve};
use crate::actor::Actor;
use crate::java::{NEW_WORKER, START};
use crate::node::node;
use crate::requests::{Event, Link, Strand};
use crate::wire::{Release, StrandId, decode};

/// A worker's life: it serves one logical thread until that has ended, or the node that it came from is lost.
///
/// It stays between calls because monitors, `ReentrantLock` and `ThreadLocal` all know the thread by it.
pub fn work(thread: &mut Thread, id: StrandId) {
    let actor = Actor::of_strand(id).expect("it was appointed");
    thread.set_companion(actor.clone());
    let strand = &actor.strand;
    // Callers can form a circle, so only one of them keeps the worker: the origin, or else the first.
    let mut links: Option<(Arc<Link>, Arc<Link>)> = None;
    let mut unsent = None;
    loop {
        strand.take_news();
        if let Some(request) = strand.take_request() {
            send_now(thread, unsent.take());
            unsent = Some(serve(thread, &Caller, &actor, &request));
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
            let actor = Actor::of_strand(strand.id);
            actor.map_or_else(|| node().manager.retire(&strand), |actor| actor.dismiss(thread));
        })?,
        Event::Interrupt(strand, link, serial) => {
            let Some(actor) = Actor::of_strand(strand.id) else { return Ok(()) };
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

//! The callee's side of a call.

use std::sync::Arc;

use jvm_runtime::exceptions::STACK_OVERFLOW;
use jvm_runtime::{Result, Thread, Thrown, Value};

use super::perform::Service;
use crate::actor::Actor;
use crate::java::{OWN_FRAMES, break_link, fail};
use crate::requests::{Incoming, Link, Outgoing};
use crate::values::{Bulk, Cargo, Errands, Packer};
use crate::wire::{Envelope, Outcome, Reply, Request, decode, encode};

/// Beyond this many calls within each other, a stack overflow goes without its trace: a runaway recursion
/// between nodes would else copy a full one at each of its thousands of steps back.
const DEEP_NESTING: usize = 16;

/// Serves one request, and gives the reply. Whatever goes wrong goes to the caller.
pub fn serve(thread: &mut Thread, errands: &dyn Errands, actor: &Actor, request: &Incoming) -> Outgoing {
    thread.scope(|thread| {
        let result = perform(thread, errands, actor, request);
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

fn perform(thread: &mut Thread, errands: &dyn Errands, actor: &Actor, incoming: &Incoming) -> Result<Cargo<'static>> {
    let link: &Arc<Link> = &incoming.link;
    let request: Request<'_> = decode(incoming.body.rest()).map_err(|malformed| break_link(thread, link, malformed))?;
    if request.is_interrupted {
        actor.interrupt(thread)?;
    }
    Service { errands, actor, link }.perform(thread, request.operation, &request.parcel)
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

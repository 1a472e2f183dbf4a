//! The caller's side of a call.

use std::sync::Arc;

use jvm_runtime::known::{CLASS, THROWABLE};
use jvm_runtime::{Result, Thread, Thrown, Value};

use super::serve::{send_now, serve};
use crate::actor::Actor;
use crate::java::{FAILURE, JOIN_TRACES, break_link, fail, refuse, throw_lost};
use crate::node::node;
use crate::requests::{Link, Outgoing};
use crate::values::{Cargo, Context, Errands, Fetched, Packer, program_loader, unpack};
use crate::wire::{
    Action, Address, CallId, Envelope, Frame, ObjectId, Operation, Outcome, Reply, Request, SpaceId, decode, encode,
};

/// The link to the node at `address`.
pub fn connect(thread: &mut Thread, address: &Address) -> Result<Arc<Link>> {
    let connected = thread.blocking(|| node().manager.connect(address));
    connected.map_err(|error| fail(thread, format_args!("cannot connect to {address}: {error}")))
}

/// Makes a call that gives one value, for the program's code that is running.
pub fn ask(thread: &mut Thread, link: &Arc<Link>, operation: Operation<'_>, values: &[Value]) -> Result<Value> {
    exchange(thread, link, operation, &values.into(), program_loader, |thread, values, _| match *values {
        [value] => Ok(value),
        _ => Err(refuse(thread, link, "no result where one belongs")),
    })
}

/// Makes a call, and hands `read` the values and the bulk that it gives. Handles stay in the open scope.
pub fn exchange<R>(
    thread: &mut Thread,
    link: &Arc<Link>,
    operation: Operation<'_>,
    cargo: &Cargo<'_>,
    context: impl FnOnce(&Thread) -> Context,
    read: impl FnOnce(&mut Thread, &[Value], &[u8]) -> Result<R>,
) -> Result<R> {
    thread.check_stack()?;
    let actor = Actor::of(thread);
    let packer = Packer::pack(thread, link, &cargo.values, true)?;
    let id = CallId { strand: actor.strand.id, serial: node().manager.next_serial() };
    let mut call = Call { actor: &actor, link, id, carried_flag: thread.is_interrupted(true), interrupts: 0 };
    let frame = packer.frame(thread, &cargo.bulk, |parcel| {
        encode(&(Envelope::Request(id), Request { operation, is_interrupted: call.carried_flag, parcel }))
    });
    let frame = frame.map_err(|error| fail(thread, format_args!("cannot call {link}: {error}")));
    let answer = frame.and_then(|frame| call.run(thread, frame));
    let reply = answer.as_ref().map_err(|&thrown| thrown);
    let reply: Result<Reply<'_>> =
        reply.and_then(|frame| decode(frame.rest()).map_err(|malformed| break_link(thread, link, malformed)));
    let is_interrupted = match &reply {
        Ok(reply) => reply.is_interrupted || reply.interrupts < call.interrupts,
        Err(Thrown) => call.carried_flag || call.interrupts > 0,
    };
    if is_interrupted {
        actor.interrupt(thread)?;
    }
    let Reply { outcome, parcel, .. } = reply?;
    let values = unpack(thread, &Caller, link, &parcel, context)?;
    match outcome {
        Outcome::Returned => read(thread, &values, parcel.bulk),
        Outcome::Threw => Err(rethrow(thread, link, &values)),
        Outcome::OutOfStack => Err(thread.throw_stack_overflow()),
        Outcome::OutOfMemory => Err(thread.throw_out_of_memory(Some(&format!("Java heap space on {link}")))),
    }
}

fn rethrow(thread: &mut Thread, link: &Link, values: &[Value]) -> Thrown {
    match *values {
        [Value::Ref(Some(throwable)), frames @ Value::Int(_)] if THROWABLE.has_instance(throwable.obj(thread)) => {
            thread.throw_made(|thread| {
                let address = thread.new_string(&link.to_string())?;
                JOIN_TRACES.call(thread, &[throwable.into(), frames, address.into()]).map(|_| throwable)
            })
        }
        _ => refuse(thread, link, "no throwable where one belongs"),
    }
}

/// Runs errands as calls.
pub struct Caller;

impl Errands for Caller {
    fn borrow(&self, thread: &mut Thread, home: &Arc<Link>, id: ObjectId) -> Result<bool> {
        let answer = ask(thread, home, Operation::On(id, Action::Borrow), &[]);
        unless_node_failed(thread, answer).map(|answer| answer.is_some())
    }

    fn fetch(
        &self,
        thread: &mut Thread,
        source: &Arc<Link>,
        space: SpaceId,
        name: &[u8],
        context: Context,
    ) -> Result<Option<Fetched>> {
        let read = |thread: &mut Thread, values: &[Value], bulk: &[u8]| match *values {
            [] => Ok((!bulk.is_empty()).then(|| Fetched::File(bulk.to_vec()))),
            [Value::Ref(Some(mirror))] if CLASS.has_instance(mirror.obj(thread)) => {
                Ok(Some(Fetched::Delegated(mirror.obj(thread).as_class())))
            }
            _ => Err(refuse(thread, source, "no class where one belongs")),
        };
        let answer = exchange(thread, source, Operation::Fetch(space, name), &Cargo::default(), |_| context, read);
        unless_node_failed(thread, answer).map(Option::flatten)
    }
}

/// `None` in place of a `JitdoException`.
fn unless_node_failed<T>(thread: &mut Thread, answer: Result<T>) -> Result<Option<T>> {
    match answer {
        Err(Thrown) if thread.is_throwing(&FAILURE) => {
            thread.take_exception();
            Ok(None)
        }
        answer => answer.map(Some),
    }
}

/// A call in progress.
struct Call<'a> {
    actor: &'a Actor,
    link: &'a Arc<Link>,
    id: CallId,
    /// Whether the interrupt flag went with the request.
    carried_flag: bool,
    /// How many interrupts were sent after it.
    interrupts: u32,
}

impl Call<'_> {
    /// Sends the request and waits for the reply. Meanwhile the thread serves callbacks and passes interrupts on.
    fn run(&mut self, thread: &mut Thread, request: Vec<u8>) -> Result<Frame> {
        let (strand, link) = (&self.actor.strand, self.link.engage());
        self.actor.note_callee(&link);
        let mut unsent = Some(Outgoing { link: self.link.clone(), frame: request });
        loop {
            strand.take_news();
            // Read first: a reply that came before the link closed still counts.
            let was_open = link.is_open();
            self.actor.drop_abandoned_locks(thread);
            if was_open && !strand.has_mail(&link, self.id) && !thread.is_interrupted(false) {
                thread.blocking(|| node().manager.await_news(strand, &link, unsent.take()));
                continue;
            }
            send_now(thread, unsent.take());
            if let Some(reply) = strand.take_reply(&link, self.id) {
                return Ok(reply);
            } else if !was_open {
                return Err(throw_lost(thread, &link));
            } else if let Some(callback) = strand.take_request() {
                unsent = Some(serve(thread, &Caller, self.actor, &callback));
            } else if thread.is_interrupted(true) {
                self.interrupts += 1;
                thread.blocking(|| link.signal(Envelope::Interrupt(self.id)));
            }
        }
    }
}

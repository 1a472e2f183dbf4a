//! A node's links and strands, and the routing of frames from the first to the second.

use std::net::SocketAddr;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::mpsc::{self, Sender};
use std::sync::{Arc, Mutex, OnceLock, Weak};
use std::time::Duration;

use ring::rand::{SystemRandom, generate};
use rustc_hash::FxHashMap;

use super::link::Link;
use super::strand::{Incoming, Strand};
use crate::net::{Credentials, Receiver};
use crate::wire::{Address, CallId, Envelope, Frame, Malformed, NodeId, StrandId};

/// What the manager's owner must attend to.
pub enum Event {
    /// A strand has a request, and no thread on this node.
    Stranded(Arc<Strand>),
    /// The thread that serves this call of the link, or any call of a closed link, is to be interrupted.
    Interrupt(Arc<Strand>, Arc<Link>, Option<u64>),
    /// Something came that needs no reply.
    Notice(Arc<Link>, Frame),
    /// The link has closed.
    Closed(Arc<Link>),
}

/// What one read of a link brought.
pub(super) enum Pumped {
    Nothing,
    /// Some of a frame.
    Part,
    /// A frame for a strand.
    Mail,
}

/// The request manager of one node.
pub struct Manager {
    /// This node.
    pub node: NodeId,
    pub(super) credentials: Credentials,
    timeout_millis: AtomicU64,
    pub(super) listening: OnceLock<SocketAddr>,
    pub(super) links: Mutex<Vec<Arc<Link>>>,
    /// Each address that was dialled, with a lock so that threads which need it at once share one link.
    pub(super) dialled: Mutex<FxHashMap<Address, Arc<Mutex<Weak<Link>>>>>,
    strands: Mutex<FxHashMap<StrandId, Arc<Strand>>>,
    serials: AtomicU64,
    events: Sender<Event>,
}

impl Manager {
    /// A manager that lives as long as the process, and its events.
    pub fn new(credentials: Credentials, timeout: Duration) -> (&'static Self, mpsc::Receiver<Event>) {
        let random = generate(&SystemRandom::new()).expect("the kernel supplies random bytes");
        let (events, inbox) = mpsc::channel();
        let manager = Self {
            node: NodeId(u64::from_le_bytes(random.expose())),
            credentials,
            timeout_millis: AtomicU64::new(timeout.as_millis() as u64),
            listening: OnceLock::new(),
            links: Mutex::default(),
            dialled: Mutex::default(),
            strands: Mutex::default(),
            serials: AtomicU64::new(0),
            events,
        };
        (Box::leak(Box::new(manager)), inbox)
    }

    /// How long a peer may be silent.
    pub fn timeout(&self) -> Duration {
        Duration::from_millis(self.timeout_millis.load(Relaxed))
    }

    /// Changes that, for the calls in progress too.
    pub fn set_timeout(&self, timeout: Duration) {
        self.timeout_millis.store(timeout.as_millis() as u64, Relaxed);
        self.links.lock().unwrap().iter().for_each(|link| link.keeper_bell.ring());
    }

    /// The oldest open link to `node`.
    pub fn link_to(&self, node: NodeId) -> Option<Arc<Link>> {
        self.links.lock().unwrap().iter().find(|link| link.node == node && link.is_open()).cloned()
    }

    /// A number that this node has not used for anything.
    pub fn next_serial(&self) -> u64 {
        self.serials.fetch_add(1, Relaxed)
    }

    /// A logical thread that starts here.
    pub fn new_strand(&self) -> Arc<Strand> {
        let strand = Arc::new(Strand::new(StrandId { origin: self.node, serial: self.next_serial() }));
        self.strands.lock().unwrap().insert(strand.id, strand.clone());
        strand
    }

    /// Forgets a strand whose thread is ending. If a request has just come for it, it needs another thread.
    pub fn retire(&self, strand: &Arc<Strand>) {
        let mut strands = self.strands.lock().unwrap();
        if strand.has_requests() {
            self.announce(Event::Stranded(strand.clone()));
        } else {
            strands.remove(&strand.id);
        }
    }

    fn announce(&self, event: Event) {
        let _nobody_listens = self.events.send(event);
    }

    pub(super) fn announce_closed(&self, link: &Arc<Link>) {
        self.links.lock().unwrap().retain(|other| other.id != link.id);
        for strand in self.strands.lock().unwrap().values() {
            if strand.is_serving(link) {
                self.announce(Event::Interrupt(strand.clone(), link.clone(), None));
            }
            strand.nudge();
        }
        self.announce(Event::Closed(link.clone()));
    }

    /// Reads `link` once, without waiting, and passes on what came.
    pub(super) fn pump(&self, link: &Arc<Link>) -> Pumped {
        let mut receiver = link.receiver.lock().unwrap();
        let received = link.channel.receive(&mut receiver);
        if matches!(received, Ok(false)) {
            return Pumped::Nothing;
        }
        link.was_heard.store(true, SeqCst);
        let had_mail = self.route_arrived(link, &mut receiver);
        if let Err(error) = received {
            link.close(error);
        }
        if receiver.is_midway() {
            link.rouse_keeper();
        }
        match (had_mail, receiver.is_midway()) {
            (true, _) => Pumped::Mail,
            (false, true) => Pumped::Part,
            (false, false) => Pumped::Nothing,
        }
    }

    /// Returns whether any frame was for a strand.
    pub(super) fn route_arrived(&self, link: &Arc<Link>, receiver: &mut Receiver) -> bool {
        let mut had_mail = false;
        for frame in receiver.arrived.drain(..).take_while(|_| link.is_open()) {
            match self.route(link, frame) {
                Ok(is_mail) => had_mail |= is_mail,
                Err(malformed) => link.close(malformed),
            }
        }
        had_mail
    }

    fn route(&self, link: &Arc<Link>, mut body: Frame) -> Result<bool, Malformed> {
        let envelope = body.take()?;
        let known = |id| self.strands.lock().unwrap().get(&id).cloned();
        match envelope {
            Envelope::Ping => link.beat(Envelope::Pong),
            Envelope::Pong => {}
            Envelope::Request(call) => self.route_request(Incoming { link: link.engage(), call, body }),
            Envelope::Reply(CallId { strand, serial }) => {
                known(strand).ok_or_else(|| Malformed("a reply to no call".into()))?.post_reply(link, serial, body);
            }
            Envelope::Interrupt(CallId { strand, serial }) => {
                if let Some(strand) = known(strand) {
                    self.announce(Event::Interrupt(strand, link.clone(), Some(serial)));
                }
            }
            Envelope::Retire(strand) => known(strand).iter().for_each(|strand| strand.post_retirement(link)),
            Envelope::Notice => self.announce(Event::Notice(link.clone(), body)),
        }
        Ok(matches!(envelope, Envelope::Request(_) | Envelope::Reply(_)))
    }

    fn route_request(&self, request: Incoming) {
        let (id, mut strands) = (request.call.strand, self.strands.lock().unwrap());
        if let Some(strand) = strands.get(&id) {
            return strand.post_request(request);
        }
        let strand = Arc::new(Strand::new(id));
        strand.post_request(request);
        strands.insert(id, strand.clone());
        self.announce(Event::Stranded(strand));
    }
}

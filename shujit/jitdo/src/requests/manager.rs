//! A node's links and strands, and the routing of frames from the first to the second.

use std::io;
use std::net::{SocketAddr, TcpListener, TcpStream, ToSocketAddrs};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::mpsc::{self, Sender};
use std::sync::{Arc, Mutex, OnceLock, Weak};
use std::time::{Duration, Instant};

use ring::rand::{SystemRandom, generate};
use rustc_hash::FxHashMap;

use super::link::Link;
use super::strand::{Incoming, Strand};
use crate::net::{Channel, Credentials, Receiver, accept_forever, dial_locally, listen_locally, peer_address};
use crate::wire::{Address, CallId, Envelope, Frame, Hello, Malformed, NodeId, StrandId, decode, encode};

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
    credentials: Credentials,
    timeout_millis: AtomicU64,
    listening: OnceLock<SocketAddr>,
    links: Mutex<Vec<Arc<Link>>>,
    /// Each address that was dialled, with a lock so that threads which need it at once share one link.
    dialled: Mutex<FxHashMap<Address, Arc<Mutex<Weak<Link>>>>>,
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

    /// Starts to take connections. Returns the address that was bound.
    pub fn listen(&'static self, address: &Address) -> io::Result<SocketAddr> {
        let listener = TcpListener::bind((address.host.as_str(), address.port))?;
        let bound = listener.local_addr()?;
        self.listening.set(bound).map_err(|_| io::Error::other("this VM listens already"))?;
        let serve = move |channel| {
            if let Ok(link) = self.greet(channel, None, Instant::now() + self.timeout()) {
                self.keep(&link);
            }
        };
        for listener in [listener.into()].into_iter().chain(listen_locally(bound)) {
            let accept = move || accept_forever(&listener, &self.credentials, serve);
            std::thread::Builder::new().name("jitdo listener".into()).spawn(accept)?;
        }
        Ok(bound)
    }

    /// The open link to `address`, dialled if need be.
    pub fn connect(&'static self, address: &Address) -> io::Result<Arc<Link>> {
        let deadline = Instant::now() + self.timeout();
        let entry = self.dialled.lock().unwrap().entry(address.clone()).or_default().clone();
        let mut entry = entry.lock().unwrap();
        if let Some(link) = entry.upgrade().filter(|link| link.is_open()) {
            return Ok(link);
        }
        // An entry that only the table holds is not locked.
        let is_in_use =
            |other: &Arc<Mutex<Weak<Link>>>| Arc::strong_count(other) > 1 || other.lock().unwrap().strong_count() > 0;
        self.dialled.lock().unwrap().retain(|_, other| is_in_use(other));
        let link = self.greet(self.dial(address, deadline)?, Some(address), deadline)?;
        let kept = link.clone();
        if let Err(error) = std::thread::Builder::new().name("jitdo link".into()).spawn(move || self.keep(&kept)) {
            link.close(&error);
            self.announce_closed(&link);
            return Err(error);
        }
        *entry = Arc::downgrade(&link);
        Ok(link)
    }

    /// Connects to the first of the host's addresses that answers. Anybody may have taken a Unix socket's name.
    fn dial(&self, address: &Address, deadline: Instant) -> io::Result<Channel> {
        let establish = |socket| Channel::establish(socket, self.credentials.client(), deadline);
        let mut outcome = Err(io::Error::other("the host has no address"));
        for candidate in (address.host.as_str(), address.port).to_socket_addrs()? {
            if let Some(Ok(channel)) = dial_locally(candidate).map(establish) {
                return Ok(channel);
            }
            let left = deadline.saturating_duration_since(Instant::now()).max(Duration::from_millis(1));
            outcome = TcpStream::connect_timeout(&candidate, left);
            if outcome.is_ok() {
                break;
            }
        }
        establish(outcome?.into())
    }

    fn greet(&self, channel: Channel, dialled: Option<&Address>, deadline: Instant) -> io::Result<Arc<Link>> {
        let hello = Hello { node: self.node, port: self.listening.get().map(SocketAddr::port) };
        channel.send(&encode(&hello).expect("a greeting is small"))?;
        let mut receiver = Receiver::default();
        let answer = channel.receive_first(&mut receiver, deadline)?;
        let Hello { node, port } = decode(answer.rest()).map_err(|error| io::Error::other(error.to_string()))?;
        let source = peer_address(channel.socket())?;
        let seen = || Address { host: source.ip().to_canonical().to_string(), port: port.unwrap_or(source.port()) };
        let address = dialled.cloned().unwrap_or_else(seen);
        let link = Arc::new(Link::new(channel, receiver, node, address, port.is_some())?);
        self.links.lock().unwrap().push(link.clone());
        Ok(link)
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
                known(strand)
                    .into_iter()
                    .for_each(|it| self.announce(Event::Interrupt(it, link.clone(), Some(serial))));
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

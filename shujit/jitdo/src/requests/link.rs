//! A connection to another node.

use std::fmt::{self, Display};
use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, AtomicUsize};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use rustix::event::epoll::{self, CreateFlags, EventData, EventFlags};
use rustix::event::{EventfdFlags, PollFd, PollFlags, Timespec, eventfd, poll};

use crate::net::{Channel, Receiver};
use crate::wire::{Address, Envelope, NodeId, encode};

/// Wakes a thread that waits on descriptors.
pub(super) struct Bell(OwnedFd);

impl Bell {
    fn new() -> io::Result<Self> {
        Ok(Self(eventfd(0, EventfdFlags::CLOEXEC | EventfdFlags::NONBLOCK)?))
    }

    pub fn ring(&self) {
        rustix::io::write(&self.0, &1u64.to_ne_bytes()).expect("the counter has room");
    }

    fn silence(&self) {
        let _was_silent = rustix::io::read(&self.0, &mut [0; size_of::<u64>()]);
    }
}

/// A connection to another node. Once closed it stays closed.
pub struct Link {
    /// Tells it from this node's other links.
    pub id: u64,
    /// The node at the other end.
    pub node: NodeId,
    /// Where that node listens, or else where it called from.
    pub address: Address,
    /// Whether others may dial `address`.
    pub is_dialable: bool,
    pub(super) channel: Channel,
    pub(super) receiver: Mutex<Receiver>,
    /// What the keeper waits on: its bell, and the socket while nobody attends.
    keeper_events: OwnedFd,
    pub(super) keeper_bell: Bell,
    pub(super) attendant_bell: Bell,
    is_attended: AtomicBool,
    /// Whether the keeper waits with no time limit.
    pub(super) is_dormant: AtomicBool,
    /// Whether anything has arrived since the keeper's last tick.
    pub(super) was_heard: AtomicBool,
    pub(super) engagements: AtomicUsize,
    /// How many waits in a row a spin did not cut short.
    pub(super) missed_spins: AtomicU32,
    failure: OnceLock<String>,
}

/// Says that something depends on the peer being alive: a call, or a lock. Its silence then counts as death.
pub struct Engagement(Arc<Link>);

impl Drop for Engagement {
    fn drop(&mut self) {
        self.0.engagements.fetch_sub(1, SeqCst);
    }
}

impl std::ops::Deref for Engagement {
    type Target = Arc<Link>;

    fn deref(&self) -> &Arc<Link> {
        &self.0
    }
}

/// The right to wait on a link's socket, which one thread has at a time.
pub(super) struct Attendance<'a>(&'a Link);

impl Attendance<'_> {
    /// Waits for data or for the bell. It may return early.
    pub fn sleep(&self) {
        if self.0.channel.watch(false) {
            return;
        }
        let mut sources = [self.0.channel.socket().as_fd(), self.0.attendant_bell.0.as_fd()]
            .map(|source| PollFd::from_borrowed_fd(source, PollFlags::IN));
        if poll(&mut sources, None).is_ok() && !sources[1].revents().is_empty() {
            self.0.attendant_bell.silence();
        }
    }
}

impl Drop for Attendance<'_> {
    fn drop(&mut self) {
        if self.0.channel.watch(false) {
            self.0.keeper_bell.ring();
        }
        self.0.wake_keeper_on(EventFlags::IN);
        self.0.is_attended.store(false, SeqCst);
    }
}

const SOCKET: EventData = EventData::new_u64(0);
const BELL: EventData = EventData::new_u64(1);

impl Link {
    pub(super) fn new(
        channel: Channel,
        receiver: Receiver,
        node: NodeId,
        address: Address,
        is_dialable: bool,
    ) -> io::Result<Self> {
        static LINKS_MADE: AtomicU64 = AtomicU64::new(0);
        let (keeper_events, keeper_bell) = (epoll::create(CreateFlags::CLOEXEC)?, Bell::new()?);
        epoll::add(&keeper_events, channel.socket(), SOCKET, EventFlags::IN)?;
        epoll::add(&keeper_events, &keeper_bell.0, BELL, EventFlags::IN)?;
        Ok(Self {
            id: LINKS_MADE.fetch_add(1, Relaxed),
            node,
            address,
            is_dialable,
            channel,
            receiver: Mutex::new(receiver),
            keeper_events,
            keeper_bell,
            attendant_bell: Bell::new()?,
            is_attended: AtomicBool::new(false),
            is_dormant: AtomicBool::new(false),
            was_heard: AtomicBool::new(true),
            engagements: AtomicUsize::new(0),
            missed_spins: AtomicU32::new(0),
            failure: OnceLock::new(),
        })
    }

    /// Why it was closed, if it was.
    pub fn failure(&self) -> Option<&str> {
        self.failure.get().map(String::as_str)
    }

    /// Whether it can still carry calls.
    pub fn is_open(&self) -> bool {
        self.failure.get().is_none()
    }

    /// Closes it. The first reason stays. Its keeper tells everyone.
    pub fn close(&self, reason: impl Display) {
        self.failure.get_or_init(|| reason.to_string());
        self.channel.close();
        self.keeper_bell.ring();
    }

    /// Has the keeper watch the peer for as long as the result lives.
    pub fn engage(self: &Arc<Self>) -> Engagement {
        self.engagements.fetch_add(1, SeqCst);
        self.rouse_keeper();
        Engagement(self.clone())
    }

    pub(super) fn rouse_keeper(&self) {
        if self.is_dormant.load(SeqCst) && self.is_dormant.swap(false, SeqCst) {
            self.keeper_bell.ring();
        }
    }

    /// Sends a frame, or closes the link.
    pub fn send(self: &Arc<Self>, frame: &[u8]) {
        self.send_with(frame, || ());
    }

    pub(super) fn send_with(self: &Arc<Self>, frame: &[u8], before_waiting: impl FnMut()) {
        let _engagement = self.engage();
        self.channel.send_with(frame, before_waiting).unwrap_or_else(|error| self.close(error));
    }

    /// Sends a frame with nothing after the envelope.
    pub fn signal(self: &Arc<Self>, envelope: Envelope) {
        self.send(&bare_frame(envelope));
    }

    /// Sends a ping or a pong, without waiting. Other data on its way out says as much.
    pub(super) fn beat(&self, envelope: Envelope) {
        self.channel.send_if_quiet(&bare_frame(envelope)).unwrap_or_else(|error| self.close(error));
    }

    /// Takes over the reading from the keeper, unless another thread has.
    pub(super) fn attend(&self) -> Option<Attendance<'_>> {
        (self.is_open() && !self.is_attended.swap(true, SeqCst)).then(|| {
            self.wake_keeper_on(EventFlags::empty());
            self.channel.watch(true);
            Attendance(self)
        })
    }

    fn wake_keeper_on(&self, events: EventFlags) {
        epoll::modify(&self.keeper_events, self.channel.socket(), SOCKET, events).expect("the socket is registered");
    }

    /// The keeper's wait for its bell, or for data that nobody attends to. It may return early.
    pub(super) fn keeper_sleep(&self, timeout: Option<Duration>) {
        let timeout = timeout.and_then(|timeout| Timespec::try_from(timeout).ok());
        let mut events = [epoll::Event { flags: EventFlags::empty(), data: SOCKET }; 2];
        let count = epoll::wait(&self.keeper_events, &mut events, timeout.as_ref()).unwrap_or(0);
        if events[..count].iter().any(|event| { event.data } == BELL) {
            self.keeper_bell.silence();
        }
    }
}

fn bare_frame(envelope: Envelope) -> Vec<u8> {
    encode(&envelope).expect("an envelope is small")
}

impl Display for Link {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.address.fmt(out)
    }
}

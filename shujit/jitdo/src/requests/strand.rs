//! A logical thread's mailbox on one node.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Condvar, Mutex};

use super::link::{Attendance, Engagement, Link};
use crate::wire::{CallId, Frame, StrandId};

/// A request that has arrived.
pub struct Incoming {
    /// The link that it came by.
    pub link: Engagement,
    /// What the reply must name.
    pub call: CallId,
    /// What is asked.
    pub body: Frame,
}

/// A call from its arrival until its reply.
struct OpenCall {
    link: Arc<Link>,
    serial: u64,
    interrupts: u32,
}

/// A reply that has arrived.
struct Answer {
    link: u64,
    serial: u64,
    body: Frame,
}

impl Answer {
    fn answers(&self, link: &Link, call: CallId) -> bool {
        (self.link, self.serial) == (link.id, call.serial)
    }
}

#[derive(Default)]
enum Sleep {
    #[default]
    Awake,
    OnMailbox,
    Attending(Arc<Link>),
}

#[derive(Default)]
struct Mailbox {
    requests: VecDeque<Incoming>,
    /// A reply to an outer call can overtake an inner one only after a node has failed.
    replies: Vec<Answer>,
    open_calls: Vec<OpenCall>,
    /// The links that have retired the strand and not called since.
    retired_by: Vec<u64>,
    sleep: Sleep,
}

/// What one node has of a logical thread. One thread takes from it.
pub struct Strand {
    /// Its name on all nodes.
    pub id: StrandId,
    mailbox: Mutex<Mailbox>,
    has_news: AtomicBool,
    changed: Condvar,
}

impl Strand {
    pub(super) fn new(id: StrandId) -> Self {
        Self { id, mailbox: Mutex::default(), has_news: AtomicBool::new(false), changed: Condvar::new() }
    }

    fn post(&self, change: impl FnOnce(&mut Mailbox)) {
        let mut mailbox = self.mailbox.lock().unwrap();
        change(&mut mailbox);
        self.has_news.store(true, SeqCst);
        match std::mem::take(&mut mailbox.sleep) {
            Sleep::Awake => {}
            Sleep::OnMailbox => {
                drop(mailbox);
                self.changed.notify_one();
            }
            Sleep::Attending(link) => link.attendant_bell.ring(),
        }
    }

    /// Ends its thread's wait, so that it looks around.
    pub fn nudge(&self) {
        self.post(|_| ());
    }

    pub(super) fn post_request(&self, request: Incoming) {
        self.post(|mailbox| {
            let (link, serial) = (Arc::clone(&request.link), request.call.serial);
            mailbox.retired_by.retain(|&id| id != link.id);
            mailbox.open_calls.push(OpenCall { link, serial, interrupts: 0 });
            mailbox.requests.push_back(request);
        });
    }

    pub(super) fn post_reply(&self, link: &Link, serial: u64, body: Frame) {
        self.post(|mailbox| mailbox.replies.push(Answer { link: link.id, serial, body }));
    }

    pub(super) fn post_retirement(&self, link: &Link) {
        self.post(|mailbox| mailbox.retired_by.push(link.id));
    }

    /// The oldest request that has not been taken.
    pub fn take_request(&self) -> Option<Incoming> {
        self.mailbox.lock().unwrap().requests.pop_front()
    }

    pub(super) fn has_requests(&self) -> bool {
        !self.mailbox.lock().unwrap().requests.is_empty()
    }

    /// Whether there is a request, or the reply to `call`.
    pub fn has_mail(&self, link: &Link, call: CallId) -> bool {
        let mailbox = self.mailbox.lock().unwrap();
        !mailbox.requests.is_empty() || mailbox.replies.iter().any(|reply| reply.answers(link, call))
    }

    /// The reply to a call, if it has come.
    pub fn take_reply(&self, link: &Link, call: CallId) -> Option<Frame> {
        let replies = &mut self.mailbox.lock().unwrap().replies;
        let position = replies.iter().position(|reply| reply.answers(link, call))?;
        Some(replies.swap_remove(position).body)
    }

    /// Whether `link` will bring no more of its calls.
    pub fn is_abandoned_by(&self, link: &Link) -> bool {
        !link.is_open() || self.mailbox.lock().unwrap().retired_by.contains(&link.id)
    }

    /// Whether a call that came by `link` has yet to be answered.
    pub(super) fn is_serving(&self, link: &Link) -> bool {
        self.mailbox.lock().unwrap().open_calls.iter().any(|open| open.link.id == link.id)
    }

    /// How many calls have yet to be answered.
    pub fn depth(&self) -> usize {
        self.mailbox.lock().unwrap().open_calls.len()
    }

    /// Counts an interrupt for the given call of `link`, or for any. Returns false if that has been answered.
    pub fn count_interrupt(&self, link: &Link, serial: Option<u64>) -> bool {
        let calls = &mut self.mailbox.lock().unwrap().open_calls;
        let is_meant = |open: &OpenCall| open.link.id == link.id && serial.is_none_or(|serial| serial == open.serial);
        calls.iter_mut().find(|open| is_meant(open)).map(|open| open.interrupts += 1).is_some()
    }

    /// Ends a call that was taken. Returns how many interrupts were counted for it.
    pub fn finish(&self, request: &Incoming) -> u32 {
        let calls = &mut self.mailbox.lock().unwrap().open_calls;
        let position =
            calls.iter().rposition(|open| (open.link.id, open.serial) == (request.link.id, request.call.serial));
        position.map_or(0, |position| calls.remove(position).interrupts)
    }

    /// Whether anything was posted since this was last asked. Ask before looking at what a wait depends on.
    pub fn take_news(&self) -> bool {
        self.has_news.load(SeqCst) && self.has_news.swap(false, SeqCst)
    }

    /// Sleeps until something is posted.
    pub(super) fn sleep(&self) {
        let mut mailbox = self.mailbox.lock().unwrap();
        while !self.take_news() {
            mailbox.sleep = Sleep::OnMailbox;
            mailbox = self.changed.wait(mailbox).unwrap();
        }
    }

    /// Sleeps until something is posted, or arrives on `link`.
    pub(super) fn sleep_attending(&self, link: &Arc<Link>, attendance: &Attendance<'_>) {
        self.mailbox.lock().unwrap().sleep = Sleep::Attending(link.clone());
        if !self.has_news.load(SeqCst) {
            attendance.sleep();
        }
        self.mailbox.lock().unwrap().sleep = Sleep::Awake;
    }
}

//! The fields of a `java.lang.Thread`. From JDK 21 on, a platform thread keeps some of them in a holder.

use std::sync::atomic::{Ordering::SeqCst, fence};

use jvm_runtime::known::{THREAD, THREAD_NAME};
use jvm_runtime::{KnownClass, KnownField, Obj, Peer, Primitive, ThreadStatus};

use crate::release::Release;

static FIELD_HOLDER: KnownClass = KnownClass::new("java/lang/Thread$FieldHolder");
static HOLDER: KnownField = KnownField::new(&THREAD, "holder");
/// The address of the VM's thread, while it is alive.
static PEER: KnownField = KnownField::new(&THREAD, "eetop");
static INTERRUPTED: KnownField = KnownField::new(&THREAD, "interrupted");
/// JDK 17 only.
static STILLBORN: KnownField = KnownField::new(&THREAD, "stillborn");
static ID: KnownField = KnownField::new(&THREAD, "tid");

/// A field of the thread or of its holder.
struct HeldField {
    in_thread: KnownField,
    in_holder: KnownField,
}

const fn held(name: &'static str) -> HeldField {
    HeldField { in_thread: KnownField::new(&THREAD, name), in_holder: KnownField::new(&FIELD_HOLDER, name) }
}

static STATUS: HeldField = held("threadStatus");
static DAEMON: HeldField = held("daemon");
static PRIORITY: HeldField = held("priority");
static STACK_SIZE: HeldField = held("stackSize");

const NORMAL_PRIORITY: i32 = 5;

/// A `java.lang.Thread`.
#[derive(Clone, Copy)]
pub struct JavaThread<'t>(pub Obj<'t>);

impl<'t> JavaThread<'t> {
    /// Where a field is; `None` until the constructor has made the holder.
    fn locate(self, field: &'static HeldField) -> Option<(Obj<'t>, &'static KnownField)> {
        match Release::current() {
            Release::Jdk17 => Some((self.0, &field.in_thread)),
            _ => Some((self.0.get_ref(&HOLDER)?, &field.in_holder)),
        }
    }

    fn get<T: Primitive + Default>(self, field: &'static HeldField) -> T {
        self.locate(field).map(|(object, field)| object.get(field)).unwrap_or_default()
    }

    fn set<T: Primitive>(self, field: &'static HeldField, value: T) {
        if let Some((object, field)) = self.locate(field) {
            object.set(field, value);
        }
    }

    /// The VM's thread, if it is alive.
    pub fn peer(self) -> Option<Peer> {
        // SAFETY: only `set_peer` writes the field.
        unsafe { Peer::at(self.0.get::<i64>(&PEER) as usize) }
    }

    pub(super) fn set_peer(self, peer: Option<Peer>) {
        self.0.set(&PEER, peer.map_or(0, Peer::address) as i64);
    }

    /// `Thread.getId`.
    pub fn id(self) -> i64 {
        self.0.get(&ID)
    }

    /// `Thread.getName`.
    pub fn name(self) -> String {
        self.0.get_ref(&THREAD_NAME).map(Obj::to_text).unwrap_or_default()
    }

    /// Records what it is doing.
    pub fn set_status(self, status: ThreadStatus) {
        self.set(&STATUS, status as i32);
    }

    /// `Thread.isDaemon`.
    pub fn is_daemon(self) -> bool {
        self.get(&DAEMON)
    }

    pub(super) fn set_daemon(self, is_daemon: bool) {
        self.set(&DAEMON, is_daemon);
    }

    /// `Thread.getPriority`.
    pub fn priority(self) -> i32 {
        self.get(&PRIORITY)
    }

    pub(super) fn set_priority(self, priority: Option<i32>) {
        self.set(&PRIORITY, priority.unwrap_or(NORMAL_PRIORITY));
    }

    /// The stack size that it was made with; 0 for the default.
    pub(super) fn stack_size(self) -> usize {
        self.get::<i64>(&STACK_SIZE).max(0) as usize
    }

    /// Whether it was stopped before it ran.
    pub(super) fn is_stillborn(self) -> bool {
        Release::current() == Release::Jdk17 && self.0.get(&STILLBORN)
    }

    pub(super) fn set_stillborn(self) {
        self.0.set(&STILLBORN, true);
    }

    /// Reads its interrupt flag.
    pub fn is_interrupted(self, clear: bool) -> bool {
        let is_interrupted = self.0.get(&INTERRUPTED);
        if is_interrupted && clear {
            self.set_interrupted(false);
        }
        is_interrupted
    }

    pub(super) fn set_interrupted(self, is_interrupted: bool) {
        self.0.set(&INTERRUPTED, is_interrupted);
        fence(SeqCst);
    }
}

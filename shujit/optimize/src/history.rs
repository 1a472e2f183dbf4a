//! What is remembered of each hot method, and the policy that says when it is compiled.
//!
//! Stitched code *ticks* after every few hundred calls or few thousand turns of its loops. Each tick adds to the
//! method's heat, which decays with time. A method that is hot enough waits for the compiler, the hottest first.

use std::sync::{Condvar, Mutex, MutexGuard};
use std::time::Duration;

use jvm_runtime::{Class, Method, vm};
use rustc_hash::FxHashMap;

use crate::ir::Reason;

/// The heat at which a method is compiled.
const THRESHOLD: f32 = 3.5;
const HALF_LIFE_SECONDS: f32 = 1.0;
/// A loop is entered in mid-run after this many ticks without a new call of its method.
const TICKS_BEFORE_LOOP_ENTRY: u32 = 6;
/// A method of at most this size is likely to be inlined, so it passes some of its heat to its caller.
const INLINED_BYTES: usize = 40;
const CALLERS_SHARE: f32 = 0.5;
/// That is, if the caller has been called this often.
const CALLS_OF_WARM_CALLER: u32 = 256;
/// A method that has deoptimised this often stays stitched.
const MOST_DEOPTIMIZATIONS: u32 = 40;

/// Code that is wanted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Request {
    pub method: &'static Method,
    /// The loop header that it starts at, if not at the method's entry.
    pub loop_bci: Option<u16>,
}

/// A method whose stitched code has been called this often.
#[derive(Clone, Copy)]
pub struct Ticking {
    pub method: &'static Method,
    pub invocations: u32,
}

#[derive(Default)]
struct Record {
    heat: f32,
    /// When the heat was last brought up to date, in seconds since the VM started.
    heated_at: f32,
    /// The ticks of its loops since its count of calls was last different.
    streak: u32,
    invocations: u32,
    /// Whether a request waits or is being compiled.
    is_requested: bool,
    is_abandoned: bool,
    /// The address of its code, by where that starts.
    entries: Vec<(Option<u16>, usize)>,
    traps: Vec<(u16, Reason)>,
    deoptimizations: u32,
    node_count: u32,
}

impl Record {
    fn heat_at(&self, now: f32) -> f32 {
        self.heat * ((self.heated_at - now) / HALF_LIFE_SECONDS).exp2()
    }

    fn warm(&mut self, amount: f32, now: f32) {
        (self.heat, self.heated_at) = (self.heat_at(now) + amount, now);
    }

    fn entry(&self, loop_bci: Option<u16>) -> Option<usize> {
        self.entries.iter().find(|&&(start, _)| start == loop_bci).map(|&(_, address)| address)
    }

    /// After each deoptimisation, the profile gets longer to fill.
    fn is_due(&self, loop_bci: Option<u16>) -> bool {
        let is_hot = self.heat >= THRESHOLD * (1 + self.deoptimizations) as f32;
        is_hot && !self.is_requested && !self.is_abandoned && self.entry(loop_bci).is_none()
    }
}

#[derive(Default)]
struct Records {
    methods: FxHashMap<&'static Method, Record>,
    queue: Vec<Request>,
    /// Whether a request has been taken, and has not ended.
    is_compiling: bool,
}

/// Any thread may use it. None collects or stops while it holds the lock.
#[derive(Default)]
pub struct History {
    records: Mutex<Records>,
    has_work: Condvar,
    has_answered: Condvar,
}

fn now() -> f32 {
    vm().started.elapsed().as_secs_f32()
}

impl History {
    fn lock(&self) -> MutexGuard<'_, Records> {
        self.records.lock().unwrap()
    }

    fn with<R>(&self, method: &'static Method, work: impl FnOnce(&mut Record) -> R) -> R {
        work(self.lock().methods.entry(method).or_default())
    }

    fn read<R: Default>(&self, method: &'static Method, read: impl FnOnce(&Record) -> R) -> R {
        self.lock().methods.get(method).map(read).unwrap_or_default()
    }

    /// Warms a method, and asks for the code that `choose` names. Returns whether it has asked.
    fn warm(
        &self,
        method: &'static Method,
        amount: f32,
        choose: impl FnOnce(&mut Record) -> Option<Option<u16>>,
    ) -> bool {
        let Records { methods, queue, .. } = &mut *self.lock();
        let record = methods.entry(method).or_default();
        record.warm(amount, now());
        let Some(loop_bci) = choose(record) else { return false };
        record.is_requested = true;
        queue.push(Request { method, loop_bci });
        self.has_work.notify_one();
        true
    }

    /// Hears of a tick for calls. Returns whether there is a new request.
    ///
    /// When a small method becomes due, a warm caller does too, since that is where inlining it pays.
    pub fn called(&self, Ticking { method, .. }: Ticking, caller: impl FnOnce() -> Option<Ticking>) -> bool {
        let at_entry = |record: &mut Record| record.is_due(None).then_some(None);
        let has_asked = self.warm(method, 1.0, at_entry);
        let is_worthwhile = |caller: &Ticking| {
            caller.invocations >= CALLS_OF_WARM_CALLER && method.code().bytecode.len() <= INLINED_BYTES
        };
        if let Some(caller) = has_asked.then(caller).flatten().filter(is_worthwhile) {
            self.warm(caller.method, CALLERS_SHARE * THRESHOLD, at_entry);
        }
        has_asked
    }

    /// Hears of a tick for loops. Gives the code for that loop, or else whether there is a new request.
    pub fn looped(&self, Ticking { method, invocations }: Ticking, bci: u16) -> Result<usize, bool> {
        let mut entry = None;
        let has_asked = self.warm(method, 1.0, |record| {
            let is_same_call = std::mem::replace(&mut record.invocations, invocations) == invocations;
            record.streak = if is_same_call { record.streak + 1 } else { 0 };
            entry = record.entry(Some(bci));
            let is_stuck = record.streak >= TICKS_BEFORE_LOOP_ENTRY;
            let starts = [(invocations > 1).then_some(None), is_stuck.then_some(Some(bci))];
            starts.into_iter().flatten().find(|&start| record.is_due(start))
        });
        entry.ok_or(has_asked)
    }

    /// Asks for a method's code, however cold it is.
    pub fn request(&self, method: &'static Method) {
        self.warm(method, THRESHOLD, |_| Some(None));
    }

    /// Waits until a request may be there, but no longer than `timeout`. Returns whether one may.
    pub fn await_request(&self, timeout: Duration) -> bool {
        !self
            .has_work
            .wait_timeout_while(self.lock(), timeout, |records| records.queue.is_empty())
            .unwrap()
            .1
            .timed_out()
    }

    /// Waits until no request is open, but no longer than `timeout`. Returns whether none is.
    pub fn await_answers(&self, timeout: Duration) -> bool {
        let is_open = |records: &mut Records| records.is_compiling || !records.queue.is_empty();
        !self.has_answered.wait_timeout_while(self.lock(), timeout, is_open).unwrap().1.timed_out()
    }

    fn end_request(&self, request: Request, change: impl FnOnce(&mut Record)) {
        let Records { methods, is_compiling, .. } = &mut *self.lock();
        let record = methods.entry(request.method).or_default();
        (record.is_requested, *is_compiling) = (false, false);
        change(record);
        self.has_answered.notify_all();
    }

    /// Takes the hottest request.
    pub fn take_request(&self) -> Option<Request> {
        let (Records { methods, queue, is_compiling }, now) = (&mut *self.lock(), now());
        let heats = queue.iter().map(|request| methods[request.method].heat_at(now)).enumerate();
        let (hottest, _) = heats.max_by(|left, right| left.1.total_cmp(&right.1))?;
        *is_compiling = true;
        Some(queue.swap_remove(hottest))
    }

    /// Ends a request that has given code at this address, from this many nodes.
    pub fn installed(&self, request: Request, address: usize, node_count: usize) {
        self.end_request(request, |record| {
            record.entries.push((request.loop_bci, address));
            record.streak = 0;
            if request.loop_bci.is_none() {
                record.node_count = node_count as u32;
            }
        });
    }

    /// Ends a request that has given no code. The method may ask again unless it `is_hopeless`.
    pub fn failed(&self, request: Request, is_hopeless: bool) {
        self.end_request(request, |record| record.is_abandoned = is_hopeless);
    }

    /// Forgets the code at `address`.
    pub fn withdrawn(&self, method: &'static Method, address: usize) {
        self.with(method, |record| {
            record.entries.retain(|&(_, own)| own != address);
            record.heat = 0.0;
        });
    }

    /// Counts a piece of code whose guesses were wrong.
    pub fn deoptimized(&self, method: &'static Method) {
        self.with(method, |record| {
            record.deoptimizations += 1;
            record.is_abandoned |= record.deoptimizations >= MOST_DEOPTIMIZATIONS;
        });
    }

    /// Notes that a guess at this place was wrong.
    pub fn add_trap(&self, method: &'static Method, bci: u16, reason: Reason) {
        self.with(method, |record| {
            if !record.traps.contains(&(bci, reason)) {
                record.traps.push((bci, reason));
            }
        });
    }

    /// Where guesses were wrong in a method.
    pub fn traps(&self, method: &'static Method) -> Vec<(u16, Reason)> {
        self.read(method, |record| record.traps.clone())
    }

    /// How much of a method's code has been given up.
    pub fn deoptimizations(&self, method: &'static Method) -> u32 {
        self.read(method, |record| record.deoptimizations)
    }

    /// How large a method was when it was last compiled; 0 if never.
    pub fn node_count(&self, method: &'static Method) -> u32 {
        self.read(method, |record| record.node_count)
    }

    /// Forgets the classes that are being unloaded.
    pub fn unload(&self, is_dead: &dyn Fn(&Class) -> bool) {
        let Records { methods, queue, .. } = &mut *self.lock();
        methods.retain(|method, _| !is_dead(method.class()));
        queue.retain(|request| !is_dead(request.method.class()));
    }
}

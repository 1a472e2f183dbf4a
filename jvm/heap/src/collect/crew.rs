//! Sharing a collection among threads. They last for one step of it, so a VM at rest has none.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Condvar, Mutex};
use std::thread;

/// The collecting thread, and any helpers.
#[derive(Clone, Copy)]
pub struct Crew {
    pub size: usize,
}

impl Crew {
    pub fn has_helpers(self) -> bool {
        self.size > 1
    }

    /// Runs `work` once on each member. It does without the helpers that the system will not start.
    pub fn run<R: Send>(self, work: impl Fn() -> R + Sync) -> Vec<R> {
        thread::scope(|scope| {
            let start = |_| thread::Builder::new().name("collector".into()).spawn_scoped(scope, &work).ok();
            let helpers: Vec<_> = (1..self.size).map_while(start).collect();
            let own = work();
            helpers.into_iter().map(|helper| helper.join().expect("a helper has finished")).chain([own]).collect()
        })
    }
}

/// Tasks that are known beforehand. Each goes to one member, and they are begun in order.
pub struct Tasks<T> {
    pub all: Vec<T>,
    next: AtomicUsize,
}

impl<T> Tasks<T> {
    pub fn new(tasks: impl Iterator<Item = T>) -> Self {
        Self { all: tasks.collect(), next: AtomicUsize::new(0) }
    }

    /// The calling member's share.
    pub fn claim(&self) -> impl Iterator<Item = &T> {
        std::iter::from_fn(|| self.all.get(self.next.fetch_add(1, Relaxed)))
    }
}

/// Tasks that give rise to others. A member keeps what it finds to itself until another runs out.
pub struct Pool<T> {
    state: Mutex<PoolState<T>>,
    changed: Condvar,
    is_wanted: AtomicBool,
}

struct PoolState<T> {
    tasks: Vec<T>,
    busy_members: usize,
}

impl<T> Pool<T> {
    pub fn new(first: T) -> Self {
        let state = Mutex::new(PoolState { tasks: vec![first], busy_members: 0 });
        Self { state, changed: Condvar::new(), is_wanted: AtomicBool::new(false) }
    }

    /// Whether a member waits for work.
    pub fn is_wanted(&self) -> bool {
        self.is_wanted.load(Relaxed)
    }

    pub fn give(&self, task: T) {
        let mut state = self.state.lock().unwrap();
        state.tasks.push(task);
        self.is_wanted.store(false, Relaxed);
        self.changed.notify_all();
    }

    /// Does tasks until there are none, and no member that could give any.
    pub fn drain(&self, mut work: impl FnMut(T)) {
        let mut state = self.state.lock().unwrap();
        loop {
            if let Some(task) = state.tasks.pop() {
                state.busy_members += 1;
                drop(state);
                work(task);
                state = self.state.lock().unwrap();
                state.busy_members -= 1;
            } else if state.busy_members == 0 {
                return self.changed.notify_all();
            } else {
                self.is_wanted.store(true, Relaxed);
                state = self.changed.wait(state).unwrap();
            }
        }
    }
}

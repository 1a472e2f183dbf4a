//! Tells listeners of collections and of exceeded thresholds, from a thread that starts with the first listener.
//!
//! A listener that is slower than the collector hears only of the latest collection.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use jvm_runtime::exceptions::OUT_OF_MEMORY;
use jvm_runtime::statistics::{Collection, await_collection, collection_history};
use jvm_runtime::{KnownMethod, Local, Result, Thread, spawn, vm};

use super::memory::{FULL_COLLECTOR, Manager};
use super::thresholds::{check_thresholds, set_sensor};
use crate::lang::attach_java_thread;

static LAST_INFO: KnownMethod = KnownMethod::new(&FULL_COLLECTOR, "getLastGcInfo", "()Lcom/sun/management/GcInfo;");
static NOTIFY: KnownMethod = KnownMethod::new(
    &FULL_COLLECTOR,
    "createGCNotification",
    "(JLjava/lang/String;Ljava/lang/String;Ljava/lang/String;Lcom/sun/management/GcInfo;)V",
);

const COLLECTORS: [(Manager, &str); 2] = [(Manager::Minor, "end of minor GC"), (Manager::Full, "end of major GC")];

static HAS_LISTENERS: [AtomicBool; 2] = [const { AtomicBool::new(false) }; _];
static IS_STARTED: AtomicBool = AtomicBool::new(false);

fn notify(thread: &mut Thread, position: usize, collection: &Collection) -> Result<()> {
    let (collector, action) = COLLECTORS[position];
    check_thresholds(thread, collection.after, collector == Manager::Full)?;
    if !HAS_LISTENERS[position].load(Relaxed) {
        return Ok(());
    }
    let cause = if collection.was_requested { "System.gc()" } else { "Allocation Failure" };
    let bean = collector.bean(thread)?.into();
    let info = LAST_INFO.call(thread, &[bean])?;
    let mut arguments = vec![bean, (vm().started.elapsed().as_millis() as i64).into()];
    for text in [collector.name(), action, cause] {
        arguments.push(thread.new_string(text)?.into());
    }
    arguments.push(info);
    NOTIFY.call(thread, &arguments).map(drop)
}

fn serve(thread: &mut Thread, mut seen: [u64; 2]) {
    if thread.scope(|thread| attach_java_thread(thread, Some(b"Notification Thread"), None, true)).is_err() {
        return;
    }
    loop {
        let last = thread.blocking(|| await_collection(seen));
        let mut fresh: Vec<usize> =
            (0..last.len()).filter(|&position| last[position].number != seen[position]).collect();
        fresh.sort_by_key(|&position| last[position].end);
        seen = last.map(|collection| collection.number);
        for position in fresh {
            // A listener's failure must not silence the others for good.
            if thread.scope(|thread| notify(thread, position, &last[position])).is_err() {
                thread.take_exception();
            }
        }
    }
}

fn start(thread: &mut Thread) -> Result<()> {
    if IS_STARTED.swap(true, Relaxed) {
        return Ok(());
    }
    let seen = collection_history().last.map(|collection| collection.number);
    let started = spawn(0, |_| move |thread: &mut Thread| serve(thread, seen));
    started.map(drop).map_err(|error| thread.throw(&OUT_OF_MEMORY, error))
}

c_functions! {
    fn SetGCNotificationEnabled(thread, collector: Local, is_on: bool) {
        HAS_LISTENERS[Manager::of(thread, collector) as usize].store(is_on, Relaxed);
        start(thread)
    }

    fn SetPoolSensor(thread, _pool: Local, sort: i32, sensor: Local) {
        set_sensor(thread, sort, sensor);
        start(thread)
    }
}

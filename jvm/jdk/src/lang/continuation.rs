//! The natives of `jdk.internal.vm.Continuation`.

use std::sync::OnceLock;

use jvm_runtime::known::CONTINUATION;
use jvm_runtime::{Global, KnownClass, KnownField, Local, Pinned, Result, Thread, Value};

static TAIL: KnownField = KnownField::new(&CONTINUATION, "tail");
static PARENT: KnownField = KnownField::new(&CONTINUATION, "parent");
static SCOPE: KnownField = KnownField::new(&CONTINUATION, "scope");
static CURRENT: KnownField = KnownField::new(&jvm_runtime::known::THREAD, "cont");
static SKIPS_ASSERTIONS: KnownField = KnownField::new(&CONTINUATION, "$assertionsDisabled");
static CHUNK: KnownClass = KnownClass::new("jdk/internal/vm/StackChunk");
static CHUNK_BOTTOM: KnownField = KnownField::new(&CHUNK, "bottom");

/// Only the library's assertions care for a continuation's chunk. If they are on, all parked ones share this.
static FULL_CHUNK: OnceLock<Global> = OnceLock::new();

/// `registerNatives`.
pub fn prepare(thread: &mut Thread) -> Result<()> {
    if matches!(thread.get_static(SKIPS_ASSERTIONS.field()), Value::Int(1)) {
        return Ok(());
    }
    let class = CHUNK.initialized(thread)?;
    let chunk = thread.allocate_instance(class)?;
    chunk.set(&CHUNK_BOTTOM, 1);
    FULL_CHUNK.get_or_init(|| Global::new(chunk, false));
    Ok(())
}

/// `enterSpecial`.
pub fn enter(thread: &mut Thread, continuation: Local, _has_started: bool, is_virtual_thread: bool) -> Result<()> {
    let set_chunk = |thread: &Thread, is_parked: bool| {
        if let Some(chunk) = FULL_CHUNK.get() {
            continuation.obj(thread).set_ref(&TAIL, thread.load(chunk.slot()).filter(|_| is_parked));
        }
    };
    set_chunk(thread, false);
    let is_done = thread.run_continuation(continuation, is_virtual_thread)?;
    set_chunk(thread, !is_done);
    Ok(())
}

fn reason_number(pinned: Option<Pinned>) -> i32 {
    pinned.map_or(0, |reason| reason as i32)
}

/// `doYield`.
pub fn leave(thread: &mut Thread) -> Result<i32> {
    Ok(reason_number(thread.yield_continuation()))
}

/// `isPinned0`: why a yield to the continuation with this scope would fail.
pub fn pinned_within(thread: &mut Thread, scope: Option<Local>) -> Result<i32> {
    let innermost = thread.platform_thread().and_then(|carrier| carrier.get_ref(&CURRENT));
    let continuations = std::iter::successors(innermost, |continuation| continuation.get_ref(&PARENT));
    for (continuation, mounted) in continuations.zip(std::iter::successors(Some(&*thread), |child| child.parent())) {
        if mounted.pinned().is_some() || continuation.get_ref(&SCOPE) == scope.map(|scope| scope.obj(thread)) {
            return Ok(reason_number(mounted.pinned()));
        }
    }
    Ok(reason_number(None))
}

//! `StackWalker`. The library asks for frames in batches, from inside the native method that starts the walk.

use std::cell::RefCell;
use std::sync::atomic::Ordering::Relaxed;

use jvm_runtime::exceptions::UNSUPPORTED_OPERATION;
use jvm_runtime::{Activation, KnownClass, KnownField, KnownMethod, Local, Method, Obj, Result, Thread, Value};

use super::traces::describe;
use crate::invoke::{describe_method, is_caller_sensitive, method_flags};
use crate::release::Release;

static WALKER: KnownClass = KnownClass::new("java/lang/StackStreamFactory$AbstractStackWalker");
static CONSUME: KnownMethod = KnownMethod::new(&WALKER, "doStackWalk", "(JIIII)Ljava/lang/Object;");
static FRAME: KnownClass = KnownClass::new("java/lang/StackFrameInfo");
static FRAME_METHOD: KnownField = KnownField::new(&FRAME, "vmMethod");
static FRAME_BCI: KnownField = KnownField::new(&FRAME, "bci");
// Up to JDK 21 a frame describes its method with a `MemberName`.
static FRAME_MEMBER: KnownField = KnownField::new(&FRAME, "memberName");
// After that it has fields of its own.
static FRAME_NAME: KnownField = KnownField::new(&FRAME, "name");
static FRAME_TYPE: KnownField = KnownField::new(&FRAME, "type");
static CLASS_FRAME: KnownClass = KnownClass::new("java/lang/ClassFrameInfo");
static FRAME_CLASS: KnownField = KnownField::new(&CLASS_FRAME, "classOrMemberName");
static FRAME_FLAGS: KnownField = KnownField::new(&CLASS_FRAME, "flags");
static RESOLVED: KnownClass = KnownClass::new("java/lang/invoke/ResolvedMethodName");
static RESOLVED_CLASS: KnownField = KnownField::new(&RESOLVED, "vmholder");

// The modes of `StackStreamFactory`.
const CLASSES_ONLY: i64 = 0x2;
const FINDS_CALLER: i64 = 0x4;
const SHOWS_HIDDEN: i64 = 0x20;
const LIVE_FRAMES: i64 = 0x100;

/// A `ClassFrameInfo` has this flag besides those of a `MemberName`.
const IS_HIDDEN: i32 = 0x40_0000;

/// How many frames a walk reads at first.
const FIRST_READ: usize = 8;
/// Each later read starts from the top again, and takes this many times as many.
const GROWTH: usize = 4;

/// A walk in progress. The library holds its address as the anchor.
struct Walk {
    mode: i64,
    /// The frame of the native method that started it.
    base: usize,
    /// The frames read so far. The count grows geometrically, so a deep stack takes linear time.
    frames: Vec<Activation>,
    is_complete: bool,
    /// The parked `Continuation` that it reads, in place of the current thread.
    continuation: Option<Local>,
    /// How many of them have been passed.
    position: usize,
}

impl Walk {
    fn read_more(&mut self, thread: &Thread) {
        let is_machinery = |at: &Activation| {
            let class = at.method.class();
            class.is_subtype_of(WALKER.loaded()) || class.name == b"java/lang/StackWalker"
        };
        let shows_hidden = self.mode & (SHOWS_HIDDEN | FINDS_CALLER) == SHOWS_HIDDEN;
        let count = FIRST_READ.max(GROWTH * self.frames.len());
        let read = |frames: &mut dyn Iterator<Item = Activation>| {
            frames.filter(|at| shows_hidden || !at.method.is_hidden).take(count).collect()
        };
        self.frames = match self.continuation {
            Some(parked) => {
                thread.with_parked(parked.obj(thread), |parked| read(&mut parked.activations())).unwrap_or_default()
            }
            None => read(&mut thread.activations().skip_while(|at| at.frame != self.base).skip_while(is_machinery)),
        };
        self.is_complete = self.frames.len() < count;
    }

    fn next(&mut self, thread: &Thread) -> Option<Activation> {
        if self.position == self.frames.len() && !self.is_complete {
            self.read_more(thread);
        }
        self.frames.get(self.position).copied().inspect(|_| self.position += 1)
    }

    /// Describes the next frames in `buffer`, from `start` up to `end`. Returns how many there were.
    fn fill(&mut self, thread: &mut Thread, buffer: Local, start: i32, end: i32) -> Result<i32> {
        for index in start..end {
            let Some(activation) = self.next(thread) else { return Ok(index - start) };
            let method = activation.method;
            if self.mode & FINDS_CALLER != 0 && self.position == 1 && is_caller_sensitive(method) {
                let message =
                    format_args!("StackWalker::getCallerClass called from @CallerSensitive '{method}' method");
                return Err(thread.throw(&UNSUPPORTED_OPERATION, message));
            }
            thread.scope(|thread| {
                if self.mode & CLASSES_ONLY != 0 && Release::current() < Release::Jdk25 {
                    return thread.put_element(buffer, index, method.class().mirror().into());
                }
                let frame = thread.get_element(buffer, index)?.reference();
                let frame = thread.non_null(frame)?;
                record(thread, frame, activation)
            })?;
        }
        Ok(end - start)
    }
}

/// Fills in a `StackFrameInfo` or a `ClassFrameInfo`.
fn record(thread: &mut Thread, frame: Local, Activation { method, bci, .. }: Activation) -> Result<()> {
    let mirror = method.class().mirror();
    let has_method = FRAME.has_instance(frame.obj(thread));
    if has_method {
        frame.obj(thread).set(&FRAME_METHOD, method.address());
        frame.obj(thread).set(&FRAME_BCI, bci as i32);
    }
    if Release::current() < Release::Jdk25 {
        let member = frame.obj(thread).get_ref(&FRAME_MEMBER).expect("a frame is made with its member");
        describe_method(thread, member, method);
        return Ok(());
    }
    let mut holder = mirror;
    if has_method {
        let class = RESOLVED.initialized(thread)?;
        holder = thread.new_instance(class)?;
        holder.obj(thread).set_ref(&RESOLVED_CLASS, mirror.obj(thread));
    }
    let frame = frame.obj(thread);
    frame.set_ref(&FRAME_CLASS, holder.obj(thread));
    let flags = method_flags(method) | if method.is_hidden { IS_HIDDEN } else { 0 };
    frame.set(&FRAME_FLAGS, frame.get::<i32>(&FRAME_FLAGS) | flags);
    Ok(())
}

/// The method that [`record`] noted in a `StackFrameInfo`.
fn method_in(thread: &Thread, frame: Local) -> &'static Method {
    // SAFETY: the library hands out only frames that were recorded, and they hold their class's mirror.
    unsafe { Method::at(frame.obj(thread).get(&FRAME_METHOD)) }
}

pub fn describe_frame(thread: &mut Thread, element: Local, frame: Local) -> Result<()> {
    let bci = frame.obj(thread).get::<i32>(&FRAME_BCI) as usize;
    describe(thread, element, method_in(thread, frame), bci)
}

pub fn expand_frame(thread: &mut Thread, frame: Local) -> Result<()> {
    let method = method_in(thread, frame);
    for (field, text) in [(&FRAME_NAME, method.name()), (&FRAME_TYPE, method.descriptor())] {
        if frame.obj(thread).get_ref(field).is_none() {
            let text = thread.intern_mutf8(text)?;
            frame.obj(thread).set_ref(field, text.obj(thread));
        }
    }
    Ok(())
}

/// The modes above are those of every supported release.
pub fn check_modes(_: &mut Thread) -> Result<bool> {
    Ok(true)
}

/// JDK 25 gives the buffer's size, and earlier releases the batch's.
fn batch_end(start: i32, size: i32) -> i32 {
    if Release::current() >= Release::Jdk25 { size } else { start + size }
}

pub fn walk_17(
    thread: &mut Thread,
    walker: Local,
    mode: i64,
    skipped: i32,
    size: i32,
    start: i32,
    buffer: Local,
) -> Result<Value> {
    walk(thread, walker, mode, skipped, None, None, size, start, buffer)
}

#[expect(clippy::too_many_arguments, reason = "the native method has them")]
pub fn walk<Mode: Into<i64>>(
    thread: &mut Thread,
    walker: Local,
    mode: Mode,
    skipped: i32,
    _scope: Option<Local>,
    continuation: Option<Local>,
    size: i32,
    start: i32,
    buffer: Local,
) -> Result<Value> {
    let mode = mode.into();
    if mode & LIVE_FRAMES != 0 {
        return Err(thread.throw(&UNSUPPORTED_OPERATION, "LiveStackFrame is not supported"));
    }
    let base = thread.activations().next().expect("a native method has a frame").frame;
    let walk = RefCell::new(Walk { mode, base, frames: Vec::new(), is_complete: false, continuation, position: 0 });
    (0..skipped).for_each(|_| _ = walk.borrow_mut().next(thread));
    let count = walk.borrow_mut().fill(thread, buffer, start, batch_end(start, size))?;
    let anchor = &raw const walk as i64;
    let batch = if Release::current() >= Release::Jdk25 { count } else { size };
    let [skipped, batch, start, end] = [skipped, batch, start, start + count].map(Value::from);
    CONSUME.call(thread, &[walker.into(), anchor.into(), skipped, batch, start, end])
}

/// Goes on with the parent of the continuation that has been read.
pub fn set_continuation(thread: &mut Thread, _: Local, anchor: i64, _buffer: Local, next: Option<Local>) -> Result<()> {
    // SAFETY: the library passes its anchor.
    let mut walk = unsafe { walk_at(anchor) }.borrow_mut();
    // The argument of the native method that started the walk is a root that lasts as long.
    walk.continuation.inspect(|root| root.slot().store(Obj::bits(next.map(|next| next.obj(thread))) as u32, Relaxed));
    walk.continuation = walk.continuation.filter(|_| next.is_some());
    (walk.frames, walk.is_complete, walk.position) = (Vec::new(), next.is_none(), 0);
    Ok(())
}

/// # Safety
/// `anchor` is the library's, which passes it only on its own thread, while the walk that made it is running.
unsafe fn walk_at<'a>(anchor: i64) -> &'a RefCell<Walk> {
    // SAFETY: the caller's promise.
    unsafe { &*(anchor as *const RefCell<Walk>) }
}

/// Fills the next batch, and returns its length.
fn fetch(thread: &mut Thread, anchor: i64, size: i32, start: i32, buffer: Local) -> Result<i32> {
    // SAFETY: the library passes its anchor.
    let walk = unsafe { walk_at(anchor) };
    walk.borrow_mut().fill(thread, buffer, start, batch_end(start, size))
}

/// Returns where the batch ends.
pub fn fetch_17(
    thread: &mut Thread,
    _walker: Local,
    _mode: i64,
    anchor: i64,
    size: i32,
    start: i32,
    buffer: Local,
) -> Result<i32> {
    fetch(thread, anchor, size, start, buffer).map(|count| start + count)
}

#[expect(clippy::too_many_arguments, reason = "the native method has them")]
pub fn fetch_25(
    thread: &mut Thread,
    _walker: Local,
    _mode: i32,
    anchor: i64,
    _last_count: i32,
    size: i32,
    start: i32,
    buffer: Local,
) -> Result<i32> {
    fetch(thread, anchor, size, start, buffer)
}

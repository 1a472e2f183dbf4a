//! What `Unsafe` offers besides memory: classes, parking, and closing shared memory safely.

use std::time::Duration;

use jvm_runtime::clock::since_epoch;
use jvm_runtime::exceptions::ARRAY_INDEX;
use jvm_runtime::{Class, Loader, Local, Method, Result, Thread, vm};

use crate::lang::JavaThread;
use crate::loading::{UNKNOWN_SOURCE, define_from, with_slashes};

const SCOPED: &[u8] = b"Ljdk/internal/misc/ScopedMemoryAccess$Scoped;";
/// The library keeps the calls under a `@Scoped` method no deeper than this.
const SCOPED_DEPTH: usize = 10;

/// `allocateInstance`.
pub fn allocate_instance(thread: &mut Thread, _: Local, class: &'static Class) -> Result<Local> {
    crate::jni::allocate(thread, class)
}

/// `defineClass0`.
#[expect(clippy::too_many_arguments, reason = "the native method has them")]
pub fn define_class(
    thread: &mut Thread,
    _: Local,
    name: Option<Local>,
    bytes: Local,
    start: i32,
    length: i32,
    loader: Option<Local>,
    protection_domain: Option<Local>,
) -> Result<&'static Class> {
    let bytes = thread.plain_array(bytes)?;
    let part = bytes.obj(thread).elements::<u8>().get(start as usize..).and_then(|rest| rest.get(..length as usize));
    let bytes = &part.map(<[u8]>::to_vec).ok_or_else(|| thread.throw_bare(&ARRAY_INDEX))?;
    let name = name.map(|name| with_slashes(name.obj(thread).to_mutf8()));
    let loader = Loader::of(loader.map(|loader| loader.obj(thread)));
    define_from(thread, loader, name.as_deref(), &bytes[..].into(), protection_domain, UNKNOWN_SOURCE)
}

/// `shouldBeInitialized0`.
pub fn should_be_initialized(_: &mut Thread, _: Local, class: &'static Class) -> Result<bool> {
    Ok(!class.is_initialized())
}

/// `ensureClassInitialized0`.
pub fn ensure_initialized(thread: &mut Thread, _: Local, class: &'static Class) -> Result<()> {
    thread.initialize(class)
}

/// `throwException`.
pub fn throw_exception(thread: &mut Thread, _: Local, exception: Local) -> Result<()> {
    Err(thread.throw_object(exception.obj(thread)))
}

/// `park`: until a time in milliseconds since the epoch, or for some nanoseconds, where 0 is for ever.
pub fn park(thread: &mut Thread, _: Local, is_absolute: bool, time: i64) -> Result<()> {
    let amount = time.max(0) as u64;
    thread.park(if is_absolute {
        Some(Duration::from_millis(amount).saturating_sub(since_epoch()))
    } else {
        (time != 0).then(|| Duration::from_nanos(amount))
    });
    Ok(())
}

/// `unpark`.
pub fn unpark(thread: &mut Thread, _: Local, target: Option<Local>) -> Result<()> {
    if let Some(peer) = target.and_then(|target| JavaThread(target.obj(thread)).peer()) {
        peer.unpark();
    }
    Ok(())
}

/// `getLoadAverage0`.
pub fn load_average(thread: &mut Thread, _: Local, averages: Local, count: i32) -> Result<i32> {
    let mut samples = [0.0; 3];
    // SAFETY: there is room for as many as are asked for.
    let found = unsafe { libc::getloadavg(samples.as_mut_ptr(), count.min(samples.len() as i32)) };
    (0..found).try_for_each(|index| thread.put_element(averages, index, samples[index as usize].into()))?;
    Ok(found)
}

/// `closeScope0`. The scope is flagged as closed, so only accesses that have passed their check can still touch
/// its memory. This waits until each thread has been seen outside any access, and has forgotten that it checked.
pub fn close_scope(thread: &mut Thread, _: Local, _scope: Local) -> Result<bool> {
    let is_scoped = |method: &Method| method.has_annotation(SCOPED);
    let is_accessing = |other: &Thread| {
        let other = other.innermost();
        other.activations().take(SCOPED_DEPTH).any(|activation| is_scoped(activation.method))
            || vm().compiler.is_some_and(|compiler| !compiler.forget_loads(other, &is_scoped))
    };
    for peer in thread.peers() {
        while peer != thread.carrier() && thread.stop_one(peer, is_accessing) == Some(true) {
            thread.blocking(std::thread::yield_now);
        }
    }
    Ok(true)
}

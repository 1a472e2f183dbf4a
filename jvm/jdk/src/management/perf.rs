//! `Perf` and `VMSupport`. Counters are private to the process: no tool can attach to read them.

use jvm_runtime::exceptions::ILLEGAL_ARGUMENT;
use jvm_runtime::{Local, Result, Thread, vm};

use crate::bridge::Builtins;
use crate::jni::new_direct_buffer;

const NANOSECONDS_PER_SECOND: i64 = 1_000_000_000;

/// The native methods that this folder implements.
pub const BUILTINS: Builtins = builtins! {
    "jdk/internal/perf/Perf" {
        "registerNatives" => |_: &mut Thread| Ok(()),
        "createLong" => create_long,
        "createByteArray" => create_bytes,
        "attach" => |thread: &mut Thread, this, _user: Option<Local>, process, _mode: i32| attach(thread, this, process),
        "attach0" => attach,
        "highResCounter" => |_: &mut Thread, _: Local| Ok(vm().started.elapsed().as_nanos() as i64),
        "highResFrequency" => |_: &mut Thread, _: Local| Ok(NANOSECONDS_PER_SECOND),
    }
};

/// A counter lasts as long as the process.
fn new_counter(thread: &mut Thread, bytes: Vec<u8>) -> Result<Local> {
    let bytes = bytes.leak();
    new_direct_buffer(thread, bytes.as_mut_ptr() as i64, bytes.len() as i64)
}

fn create_long(thread: &mut Thread, _: Local, _name: Local, _variability: i32, _units: i32, value: i64) -> Result<Local> {
    new_counter(thread, value.to_ne_bytes().into())
}

fn create_bytes(thread: &mut Thread, _: Local, _name: Local, _variability: i32, _units: i32, value: Local, capacity: i32) -> Result<Local> {
    let mut bytes = value.obj(thread).elements::<u8>().to_vec();
    bytes.resize(capacity.max(0) as usize, 0);
    new_counter(thread, bytes)
}

fn attach(thread: &mut Thread, _: Local, process: i32) -> Result<Local> {
    Err(thread.throw(&ILLEGAL_ARGUMENT, format_args!("cannot attach to {process}: shared performance counters are not supported")))
}

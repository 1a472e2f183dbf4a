//! Thresholds on the old generation. They are checked after collections, since that is when it grows.

use std::sync::Mutex;

use jvm_runtime::statistics::Footprint;
use jvm_runtime::{Global, KnownClass, KnownMethod, Local, Result, Thread};

use super::memory::{OLD, pool_usage};

static SENSOR: KnownClass = KnownClass::new("sun/management/Sensor");
static TRIGGER: KnownMethod = KnownMethod::new(&SENSOR, "trigger", "(ILjava/lang/management/MemoryUsage;)V");
static CLEAR: KnownMethod = KnownMethod::new(&SENSOR, "clear", "()V");

/// The first `jmmThresholdType` that is about usage after a collection. The library keeps high and low equal.
const COLLECTION_USAGE_HIGH: i32 = 903;

struct Threshold {
    sensor: Option<Global>,
    /// 0 if there is none.
    bytes: usize,
    is_exceeded: bool,
}

/// That on usage, and that on usage after a full collection.
static THRESHOLDS: [Mutex<Threshold>; 2] =
    [const { Mutex::new(Threshold { sensor: None, bytes: 0, is_exceeded: false }) }; _];

fn threshold_of(sort: i32) -> &'static Mutex<Threshold> {
    &THRESHOLDS[usize::from(sort >= COLLECTION_USAGE_HIGH)]
}

/// Sets the library's object that hears of a threshold.
pub fn set_sensor(thread: &Thread, sort: i32, sensor: Local) {
    threshold_of(sort).lock().unwrap().sensor = Some(Global::new(sensor.obj(thread), false));
}

/// Tells the sensors what a collection has left.
pub fn check_thresholds(thread: &mut Thread, footprint: Footprint, was_full: bool) -> Result<()> {
    let [usage, collection_usage] = &THRESHOLDS;
    check(thread, usage, footprint, false)?;
    if was_full { check(thread, collection_usage, footprint, true) } else { Ok(()) }
}

/// A threshold that `repeats` is reported whenever it is exceeded, and not only when it is crossed.
fn check(thread: &mut Thread, threshold: &Mutex<Threshold>, footprint: Footprint, repeats: bool) -> Result<()> {
    let mut threshold = threshold.lock().unwrap();
    let Some(sensor) = threshold.sensor.as_ref().and_then(|sensor| Local::in_root(sensor.slot())) else {
        return Ok(());
    };
    let sensor = thread.root(sensor.obj(thread)).into();
    let is_exceeded = (1..=footprint.0[OLD].used).contains(&threshold.bytes);
    let was_exceeded = std::mem::replace(&mut threshold.is_exceeded, is_exceeded);
    drop(threshold);
    if is_exceeded && (repeats || !was_exceeded) {
        let usage = pool_usage(thread, footprint, OLD)?;
        TRIGGER.call(thread, &[sensor, 1.into(), usage.into()])?;
    } else if was_exceeded && !is_exceeded {
        CLEAR.call(thread, &[sensor])?;
    }
    Ok(())
}

c_functions! {
    fn SetPoolThreshold(_thread, _pool: Local, sort: i32, bytes: usize) -> usize {
        Ok(std::mem::replace(&mut threshold_of(sort).lock().unwrap().bytes, bytes))
    }
}

//! The C functions of native methods, by number, since metadata must hold no native address.
//!
//! A binding names its method. So a number that is stale, or comes from another process, finds nothing.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU8, AtomicU32, AtomicUsize};
use std::sync::{LazyLock, Mutex};

use jvm_runtime::meta::Addr;
use jvm_runtime::{Class, Method, Result, Thread};
use rustc_hash::FxHashMap;

use super::downcall::Passing;

/// Bindings that are never used cost address space only.
const CAPACITY: usize = 1 << 20;

struct Binding {
    method: AtomicU32,
    passing: AtomicU8,
    function: AtomicUsize,
}

/// A method's C function.
pub struct Function {
    pub address: usize,
    pub passing: Passing,
}

#[derive(Default)]
struct Numbers {
    by_method: FxHashMap<Addr<Method>, u32>,
    free: Vec<u32>,
}

static BINDINGS: [Binding; CAPACITY] =
    [const { Binding { method: AtomicU32::new(0), passing: AtomicU8::new(0), function: AtomicUsize::new(0) } };
        CAPACITY];
static NUMBERS: LazyLock<Mutex<Numbers>> = LazyLock::new(Mutex::default);

/// The function that binding `number` has for `method`.
#[inline(always)]
pub fn function(number: u32, method: &Method) -> Option<Function> {
    let binding = BINDINGS.get(number as usize).filter(|binding| binding.method.load(Acquire) == method.address())?;
    let address = Some(binding.function.load(Relaxed)).filter(|&address| address != 0)?;
    Some(Function { address, passing: Passing(binding.passing.load(Relaxed)) })
}

/// Sets the function of `method`, or none for 0, and returns the binding's number.
pub fn bind(thread: &mut Thread, method: &'static Method, function: usize) -> Result<u32> {
    let mut numbers = NUMBERS.lock().unwrap();
    let Numbers { by_method, free } = &mut *numbers;
    let number = by_method.get(&Addr::of(method)).copied().or_else(|| free.pop()).unwrap_or(by_method.len() as u32);
    let Some(binding) = BINDINGS.get(number as usize) else {
        drop(numbers);
        return Err(thread.throw_out_of_memory(Some("too many native methods")));
    };
    by_method.insert(Addr::of(method), number);
    binding.passing.store(Passing::of(method).0, Relaxed);
    binding.function.store(function, Relaxed);
    binding.method.store(method.address(), Release);
    Ok(number)
}

/// Drops the bindings of the classes that `is_dead` picks.
pub fn forget(is_dead: &dyn Fn(&Class) -> bool) {
    let Numbers { by_method, free } = &mut *NUMBERS.lock().unwrap();
    for (_, number) in by_method.extract_if(|&method, _| is_dead(method.get().class())) {
        BINDINGS[number as usize].method.store(0, Relaxed);
        free.push(number);
    }
}

//! The methods of `java.util.Arrays` that go to a remote array, rather than fetch its elements one by one.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use jvm_runtime::{Method, Result, Thread};

use crate::java::ARRAYS;

/// Whether a method runs on the node of its array. These use no other array. Of the methods
/// for objects only `fill` does, since the rest would call back for each element that lives elsewhere.
pub fn is_bulk_method(method: &Method) -> bool {
    const NAMES: [&[u8]; 6] = [b"fill", b"sort", b"parallelSort", b"binarySearch", b"hashCode", b"toString"];
    let takes_array = method.is_static() && method.is_public() && method.descriptor().starts_with(b"([");
    ARRAYS.if_loaded() == Some(method.class())
        && takes_array
        && NAMES.contains(&method.name())
        && (method.name() == b"fill" || !method.descriptor().starts_with(b"([L"))
}

/// Has the runtime bring those methods to the proxy, before the first remote array.
pub fn offer_bulk_methods(thread: &mut Thread) -> Result<()> {
    static ARE_OFFERED: AtomicBool = AtomicBool::new(false);
    if !ARE_OFFERED.load(Relaxed) {
        let methods = ARRAYS.initialized(thread)?.methods.iter().filter(|method| is_bulk_method(method));
        thread.offer_to_hooks(&methods.collect::<Vec<_>>());
        ARE_OFFERED.store(true, Relaxed);
    }
    Ok(())
}

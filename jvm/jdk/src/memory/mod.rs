//! `jdk.internal.misc.Unsafe`, on which `sun.misc.Unsafe`, `VarHandle`s and buffers are built.
//!
//! A base and an offset name a place; see [`place`].

mod access;
mod bulk;
mod layout;
mod place;
mod system;

pub use layout::set_unsafe_constants;
pub use place::static_offset;

use jvm_runtime::Local;

use crate::bridge::{Builtins, register_natives};

/// Lists the four accessors of each type, and then the other builtins of `Unsafe`.
macro_rules! unsafe_builtins {
    ($($name:literal $type:ty),*; $($others:tt)*) => {
        builtins! {
            "jdk/internal/misc/Unsafe" {
                $(
                    concat!("get", $name) => access::get::<$type>,
                    concat!("put", $name) => access::put::<$type>,
                    // On x86 every load is as strong as a volatile one.
                    concat!("get", $name, "Volatile") => access::get::<$type>,
                    concat!("put", $name, "Volatile") => access::put_volatile::<$type>,
                )*
                $($others)*
            }
            "jdk/internal/misc/ScopedMemoryAccess" {
                "registerNatives" => register_natives,
                "closeScope0(Ljdk/internal/foreign/MemorySessionImpl;)" => system::close_scope,
                "closeScope0" => |thread: &mut _, this, scope, _error: Local| system::close_scope(thread, this, scope),
            }
        }
    };
}

/// The native methods that this folder implements.
pub const BUILTINS: Builtins = unsafe_builtins! {
    "Boolean" bool, "Byte" i8, "Char" u16, "Short" i16, "Int" i32, "Long" i64, "Float" f32, "Double" f64,
    "Reference" Option<Local>;
    "compareAndSetInt" => access::compare_and_set::<i32>,
    "compareAndSetLong" => access::compare_and_set::<i64>,
    "compareAndSetReference" => access::compare_and_set::<Option<Local>>,
    "compareAndExchangeInt" => access::compare_and_exchange::<i32>,
    "compareAndExchangeLong" => access::compare_and_exchange::<i64>,
    "compareAndExchangeReference" => access::compare_and_exchange::<Option<Local>>,
    "loadFence" => access::ordering_fence,
    "storeFence" => access::ordering_fence,
    "fullFence" => access::full_fence,
    "allocateMemory0" => bulk::allocate,
    "reallocateMemory0" => bulk::reallocate,
    "freeMemory0" => bulk::free,
    "setMemory0" => bulk::fill,
    "copyMemory0" => bulk::copy,
    "copySwapMemory0" => bulk::copy_swapped,
    "objectFieldOffset0" => layout::field_offset::<false>,
    "staticFieldOffset0" => layout::field_offset::<true>,
    "staticFieldBase0" => layout::static_field_base,
    "objectFieldOffset1" => layout::named_field_offset,
    "arrayBaseOffset0" => layout::array_base_offset,
    "arrayIndexScale0" => layout::array_index_scale,
    "registerNatives" => register_natives,
    "allocateInstance" => system::allocate_instance,
    "defineClass0" => system::define_class,
    "shouldBeInitialized0" => system::should_be_initialized,
    "ensureClassInitialized0" => system::ensure_initialized,
    "throwException" => system::throw_exception,
    "park" => system::park,
    "unpark" => system::unpark,
    "getLoadAverage0" => system::load_average,
};

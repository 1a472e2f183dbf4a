//! Those of HotSpot's flags that say something true of this VM. None can be changed while it runs.

use jvm_heap::layout::OBJECT_ALIGNMENT;
use jvm_runtime::exceptions::ILLEGAL_ARGUMENT;
use jvm_runtime::known::STRING;
use jvm_runtime::{Local, Thread, vm};

use crate::bridge::{FromC, JObject, JniEnv, enter_vm};
use crate::settings::settings;

/// `JMM_VMGLOBAL_TYPE_*`.
const BOOLEAN: i32 = 1;
const LONG: i32 = 3;
/// `JMM_VMGLOBAL_ORIGIN_*`.
const DEFAULT: i32 = 1;
const OTHER: i32 = 99;

const ON: [&str; 6] = [
    "CompactStrings",
    "UseCompactObjectHeaders",
    "UseCompressedClassPointers",
    "UseCompressedOops",
    "UseContainerSupport",
    "UseSerialGC",
];
const OFF: [&str; 5] = ["HeapDumpOnOutOfMemoryError", "UseG1GC", "UseParallelGC", "UseShenandoahGC", "UseZGC"];

/// A flag and its value.
pub struct Flag {
    name: &'static str,
    value: usize,
    sort: i32,
    origin: i32,
}

/// `jmmVMGlobal`.
#[repr(C)]
pub struct Global {
    name: JObject,
    value: usize,
    sort: i32,
    origin: i32,
    /// Whether it is writable, and whether it is external.
    properties: u32,
    reserved: [usize; 2],
}

/// All flags.
pub fn flags() -> Vec<Flag> {
    let config = &vm().config;
    let fixed = |name, is_on: bool| Flag { name, value: is_on.into(), sort: BOOLEAN, origin: DEFAULT };
    let setting = |name, value| Flag { name, value, sort: LONG, origin: OTHER };
    let direct_memory = settings().property("sun.nio.MaxDirectMemorySize").and_then(|size| size.to_str()?.parse().ok());
    let others = [
        Flag { origin: DEFAULT, ..setting("ObjectAlignmentInBytes", OBJECT_ALIGNMENT) },
        Flag { origin: OTHER, ..fixed("UseCompiler", vm().compiler.is_some()) },
        Flag { origin: OTHER, ..fixed("ExitOnOutOfMemoryError", config.exits_on_out_of_memory) },
        Flag { origin: OTHER, ..fixed("DisableExplicitGC", settings().ignores_explicit_gc) },
        setting("MaxDirectMemorySize", direct_memory.unwrap_or(0)),
        setting("MaxMetaspaceSize", config.max_metadata),
        setting("MaxHeapSize", vm().heap.usage().max),
        setting("InitialHeapSize", config.initial_heap),
        setting("ThreadStackSize", config.stack_size >> 10),
        setting("MaxJavaStackTraceDepth", config.max_trace_depth),
    ];
    let switches = OFF.map(|name| fixed(name, false)).into_iter().chain(ON.map(|name| fixed(name, true)));
    switches.chain(others).collect()
}

/// The flags that an array of names asks for, or all.
fn select(thread: &Thread, names: Option<Local>) -> Vec<Flag> {
    let mut flags = flags();
    if let Some(names) = names {
        let names: Vec<String> = names.obj(thread).references().flatten().map(|name| name.to_text()).collect();
        flags.retain(|flag| names.iter().any(|name| name == flag.name));
    }
    flags
}

/// `GetVMGlobals`. Each name takes a call into the VM of its own, which leaves a handle in the caller's scope.
pub unsafe extern "C" fn get_globals(env: JniEnv, names: JObject, globals: *mut Global, room: i32) -> i32 {
    let mut flags = Vec::new();
    // SAFETY: the library passes its own environment, a valid handle and this much room.
    unsafe {
        enter_vm(env, |thread| {
            flags = select(thread, Local::from_c(thread, names));
            Ok(())
        });
        flags.truncate(room as usize);
        for (position, &Flag { name, value, sort, origin }) in flags.iter().enumerate() {
            let name = enter_vm(env, |thread| thread.new_string(name));
            globals.add(position).write(Global { name, value, sort, origin, properties: 0, reserved: [0; 2] });
        }
    }
    flags.len() as i32
}

c_functions! {
    fn GetVMGlobalNames(thread) -> Local {
        thread.new_object_array(STRING.loaded(), &flags(), |thread, flag| thread.new_string(flag.name).map(Some))
    }

    fn SetVMGlobal(thread, name: Local) {
        Err(thread.throw(&ILLEGAL_ARGUMENT, format_args!("{} cannot be changed", name.obj(thread).to_text())))
    }
}

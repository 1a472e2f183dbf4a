//! What the library asks about the VM that it runs on.

use jvm_runtime::clock::NANOS_PER_SECOND;
use jvm_runtime::{KnownClass, KnownMethod, Local, Result, Thread, Value, vm};

use crate::bridge::JObject;
use crate::machine;

static BYTE_BUFFER: KnownClass = KnownClass::new("java/nio/ByteBuffer");
static WRAP: KnownMethod = KnownMethod::new(&BYTE_BUFFER, "wrap", "([B)Ljava/nio/ByteBuffer;");

/// Defines functions whose answer, if they give one, does not depend on their arguments.
macro_rules! answers {
    ($($(#[$attribute:meta])* $($name:ident),+ -> $type:ty = $answer:expr;)*) => {$($(
        #[unsafe(no_mangle)]
        extern "C" fn $name() -> $type {
            $answer
        }
    )+)*};
}

answers! {
    JVM_IsPreviewEnabled -> bool = vm().config.allows_preview;
    JVM_IsContainerized -> bool = machine::is_confined();
    JVM_IsContinuationsSupported, JVM_IsForeignLinkerSupported -> bool = true;
    JVM_IsUseContainerSupport, JVM_SupportsCX8 -> bool = true;
    JVM_IsStaticallyLinked -> bool = false;
    // No agent can be loaded, and no tool listens.
    JVM_PrintWarningAtDynamicAgentLoad -> bool = false;
    // HotSpot's archive of classes is neither read nor written.
    JVM_IsCDSDumpingEnabled, JVM_IsDumpingClassList -> bool = false;
    JVM_IsSharingEnabled, JVM_NeedsClassInitBarrierForCDS -> bool = false;
    JVM_GetCDSConfigStatus, JVM_GetRandomSeedForDumping -> i64 = 0;
    JVM_InitializeFromArchive -> () = ();
}

/// `Perf.createLong`. No other process reads the counter, so it can live in the heap.
pub fn create_counter(thread: &mut Thread, _: Local, _name: Local, _: i32, _units: i32, value: i64) -> Result<Value> {
    let bytes = thread.new_array_of(&value.to_ne_bytes())?;
    WRAP.call(thread, &[bytes.into()])
}

pub fn ticks(_: &mut Thread, _: Local) -> Result<i64> {
    Ok(vm().started.elapsed().as_nanos() as i64)
}

pub fn ticks_per_second(_: &mut Thread, _: Local) -> Result<i64> {
    Ok(NANOS_PER_SECOND)
}

exports! {
    fn JVM_GetTemporaryDirectory(thread) -> Local {
        thread.new_string("/tmp")
    }

    /// There is no agent, and so no property of one to add.
    fn JVM_InitAgentProperties(_thread, properties: JObject) -> JObject {
        Ok(properties)
    }
}

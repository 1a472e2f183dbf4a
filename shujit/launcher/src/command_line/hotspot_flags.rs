//! HotSpot's `-XX:` flags. We obey those whose effect a program can see; the rest only tune HotSpot.

use std::num::NonZeroU32;

use anyhow::{Context, Result, bail};

use super::text::parse_size;
use crate::options::Options;

/// These act only once a program has failed, and many start scripts set them, so they earn just a warning.
const POST_MORTEM: &[&str] =
    &["HeapDumpOnOutOfMemoryError", "CrashOnOutOfMemoryError", "OnOutOfMemoryError", "OnError"];

/// Applies `-XX:setting`, where `setting` is `+Name`, `-Name` or `Name=value`.
pub fn apply(setting: &str, options: &mut Options, notes: &mut Vec<String>) -> Result<()> {
    let (name, value) = match setting.split_at_checked(1) {
        Some(("+", name)) => (name, "true"),
        Some(("-", name)) => (name, "false"),
        _ => {
            setting.split_once('=').with_context(|| format!("-XX:{setting} is none of +Name, -Name and Name=value"))?
        }
    };
    let invalid = || format!("invalid value in -XX:{setting}");
    let size = || parse_size(value).with_context(invalid);
    let switch = || value.parse::<bool>().with_context(invalid);
    match name {
        "MaxHeapSize" => options.memory.max_heap = Some(size()?),
        "InitialHeapSize" => options.memory.initial_heap = Some(size()?),
        "MaxRAM" => options.memory.max_ram = Some(size()?),
        "MaxMetaspaceSize" => options.memory.max_metadata = Some(size()?),
        "ReservedCodeCacheSize" => options.memory.max_code = Some(size()?),
        "ParallelGCThreads" => options.memory.collector_threads = value.parse().with_context(invalid)?,
        "ThreadStackSize" => options.memory.thread_stack = Some(size()?.saturating_mul(1 << 10)),
        "MaxRAMPercentage" => {
            let percentage = value.parse().ok().filter(|percentage| (0.0..=100.0).contains(percentage));
            options.memory.max_ram_percentage = Some(percentage.with_context(invalid)?);
        }
        "MaxDirectMemorySize" => options.set_property("sun.nio.MaxDirectMemorySize", size()?.to_string()),
        "AutoBoxCacheMax" => options.set_property("java.lang.Integer.IntegerCache.high", size()?.to_string()),
        "ActiveProcessorCount" => {
            let count: i32 = value.parse().with_context(invalid)?;
            options.processor_count = u32::try_from(count).ok().and_then(NonZeroU32::new);
        }
        "MaxJavaStackTraceDepth" => options.max_stack_trace_depth = Some(value.parse().with_context(invalid)?),
        "BackgroundCompilation" => options.compile_in_foreground = !switch()?,
        "UseAVX" => options.highest_avx_level = Some(value.parse().with_context(invalid)?),
        "DisableExplicitGC" => options.disable_explicit_gc = switch()?,
        "ErrorFile" => options.error_file = Some(value.into()),
        "ExitOnOutOfMemoryError" => options.exit_on_out_of_memory = switch()?,
        "ShowCodeDetailsInExceptionMessages" => options.plain_null_messages = !switch()?,
        "ReduceSignalUsage" => options.reduce_signals = switch()?,
        "PrintGC" | "PrintGCDetails" => options.verbose_gc = switch()?,
        "Flags" | "VMOptionsFile" => bail!("-XX:{name} is not supported: put the options in an @file"),
        _ if POST_MORTEM.contains(&name) && value != "false" => {
            notes.push(format!("shujit warning: -XX:{name} is not supported, and has no effect"));
        }
        _ => {}
    }
    Ok(())
}

//! Says what the figures were measured on.

use std::{fs, io, thread};

const KIBIBYTES_PER_GIBIBYTE: f64 = (1 << 20) as f64;

/// The processor, the memory, the kernel and how busy they are, in one line.
pub fn describe() -> io::Result<String> {
    let processor = value_in("/proc/cpuinfo", "model name")?;
    let kibibytes: f64 =
        value_in("/proc/meminfo", "MemTotal")?.trim_end_matches(" kB").parse().map_err(io::Error::other)?;
    let (cores, kernel) = (thread::available_parallelism()?, fs::read_to_string("/proc/sys/kernel/osrelease")?);
    let (gibibytes, loads) = (kibibytes / KIBIBYTES_PER_GIBIBYTE, fs::read_to_string("/proc/loadavg")?);
    let load = loads.split(' ').next().unwrap_or_default();
    Ok(format!("{processor}, {cores} cores, {gibibytes:.0} GiB, Linux {}, load average {load}", kernel.trim()))
}

fn value_in(file: &str, key: &str) -> io::Result<String> {
    let text = fs::read_to_string(file)?;
    let entry = text.lines().filter_map(|line| line.split_once(':')).find(|(name, _)| name.trim() == key);
    entry.map(|(_, value)| value.trim().to_owned()).ok_or_else(|| io::Error::other(format!("{file} has no {key}")))
}

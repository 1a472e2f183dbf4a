//! The processors and memory that this process may use, within the limits of its control groups.

use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use jvm_abi::memory_map::PAGE;
use rustix::process::{Resource, getrlimit};

// SAFETY: this is its signature, and it only reads a number.
unsafe extern "C" {
    safe fn sysconf(name: libc::c_int) -> libc::c_long;
}

static PROCESSORS: LazyLock<usize> = LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));

/// The number of processors.
pub fn processor_count() -> usize {
    *PROCESSORS
}

/// The heap's limit without `-Xmx`, given `-XX:MaxRAM` and `-XX:MaxRAMPercentage`.
pub fn default_heap(memory: Option<usize>, percentage: Option<f64>) -> usize {
    /// The heap reserves under four times its size, and leaves half of the addresses to the rest of the VM.
    const ADDRESSES_PER_HEAP_BYTE: usize = 8;
    let share = heap_share(memory.or_else(memory_limit).unwrap_or_else(physical_memory), percentage);
    address_limit().map_or(share, |limit| share.min(limit / ADDRESSES_PER_HEAP_BYTE))
}

/// A quarter, as on HotSpot; but up to half of a small memory, to reach `SMALL_HEAP`.
fn heap_share(memory: usize, percentage: Option<f64>) -> usize {
    const SMALL_HEAP: usize = 126 << 20;
    const LEAST_HEAP: usize = 8 << 20;
    let usual = (memory / 4).max((memory / 2).min(SMALL_HEAP));
    percentage.map_or(usual, |percentage| (memory as f64 * percentage / 100.0) as usize).max(LEAST_HEAP)
}

/// The bytes of address space that `ulimit -v` allows.
pub fn address_limit() -> Option<usize> {
    getrlimit(Resource::As).current.map(|limit| limit as usize)
}

/// Whether a control group keeps the process from some of the machine.
pub fn is_confined() -> bool {
    memory_limit().is_some() || processor_count() < sysconf(libc::_SC_NPROCESSORS_ONLN) as usize
}

/// The bytes of memory that the machine has.
pub fn physical_memory() -> usize {
    PAGE * sysconf(libc::_SC_PHYS_PAGES) as usize
}

fn memory_limit() -> Option<usize> {
    let groups = fs::read_to_string("/proc/self/cgroup").ok()?;
    lowest_limit(Path::new("/sys/fs/cgroup"), &groups).filter(|&limit| limit < physical_memory())
}

/// The lowest limit on memory of the `groups`, as cgroups(7) lists them, and of the groups above them.
fn lowest_limit(mount: &Path, groups: &str) -> Option<usize> {
    let limit_of = |line: &str| {
        let (controllers, group) = line.split_once(':')?.1.split_once(":/")?;
        let (folder, file) = match controllers {
            "" => ("", "memory.max"),
            _ if controllers.split(',').any(|name| name == "memory") => (controllers, "memory.limit_in_bytes"),
            _ => return None,
        };
        let read = |group: &Path| fs::read_to_string(mount.join(folder).join(group).join(file)).ok();
        Path::new(group).ancestors().filter_map(|group| read(group)?.trim().parse().ok()).min()
    };
    groups.lines().filter_map(limit_of).min()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn limit_with(files: &[(&str, &str)], groups: &str) -> Option<usize> {
        let mount = tempfile::tempdir().unwrap();
        for (file, limit) in files.iter().map(|(file, limit)| (mount.path().join(file), limit)) {
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, limit).unwrap();
        }
        lowest_limit(mount.path(), groups)
    }

    #[test]
    fn in_version_2_the_lowest_limit_above_the_group_counts() {
        let files = [("a/b/memory.max", "max\n"), ("a/memory.max", "4096\n"), ("a/c:d/memory.max", "1024\n")];
        assert_eq!(limit_with(&files, "0::/a/b\n"), Some(4096));
        assert_eq!(limit_with(&files, "0::/a/c:d\n"), Some(1024));
        assert_eq!(limit_with(&files, "0::/\n"), None);
        assert_eq!(limit_with(&[("memory.max", "2048\n")], "0::/\n"), Some(2048));
    }

    #[test]
    fn in_version_1_the_memory_controller_has_the_limit() {
        let unlimited = ("memory/a/memory.limit_in_bytes", "9223372036854771712\n");
        let files =
            [unlimited, ("memory/memory.limit_in_bytes", "8192\n"), ("cpu,memory/a/memory.limit_in_bytes", "512\n")];
        assert_eq!(limit_with(&files, "4:memory:/a\n0::/\n"), Some(8192));
        assert_eq!(limit_with(&files, "5:cpu:/a\n4:memory:/outside\n"), Some(8192));
        assert_eq!(limit_with(&files, "3:cpu,memory:/a\n"), Some(512));
        assert_eq!(limit_with(&files, "5:cpu:/a\n"), None);
    }

    #[test]
    fn the_heap_gets_a_larger_share_of_a_small_memory() {
        let megabytes = |memory: usize, percentage| heap_share(memory << 20, percentage) >> 20;
        assert_eq!([100, 300, 4000].map(|memory| megabytes(memory, None)), [50, 126, 1000]);
        assert_eq!(megabytes(4000, Some(75.0)), 3000);
    }
}

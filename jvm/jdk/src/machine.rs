//! The processors and memory that this process may use, within the limits of its control groups.

use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use jvm_abi::memory_map::PAGE;

static PROCESSORS: LazyLock<usize> = LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));

/// The number of processors.
pub fn processor_count() -> usize {
    *PROCESSORS
}

/// The bytes of memory.
pub fn memory_size() -> usize {
    memory_limit().unwrap_or_else(physical_memory)
}

/// Whether a control group keeps the process from some of the machine.
pub fn is_confined() -> bool {
    // SAFETY: only reads a number.
    memory_limit().is_some() || processor_count() < unsafe { libc::sysconf(libc::_SC_NPROCESSORS_ONLN) } as usize
}

fn physical_memory() -> usize {
    // SAFETY: only reads a number.
    PAGE * unsafe { libc::sysconf(libc::_SC_PHYS_PAGES) } as usize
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
            "memory" => ("memory", "memory.limit_in_bytes"),
            _ => return None,
        };
        let read = |group: &Path| fs::read_to_string(mount.join(folder).join(group).join(file)).ok();
        Path::new(group).ancestors().filter_map(|group| read(group)?.trim().parse().ok()).min()
    };
    groups.lines().filter_map(limit_of).min()
}

#[test]
fn the_lowest_limit_above_the_group_counts() {
    let mount = tempfile::tempdir().unwrap();
    let files = [("a/b/memory.max", "max\n"), ("a/memory.max", "4096\n"), ("memory/memory.limit_in_bytes", "8192\n")];
    for (file, limit) in files.map(|(file, limit)| (mount.path().join(file), limit)) {
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, limit).unwrap();
    }
    assert_eq!(lowest_limit(mount.path(), "0::/a/b\n"), Some(4096));
    assert_eq!(lowest_limit(mount.path(), "5:cpu:/a\n4:memory:/outside\n"), Some(8192));
    assert_eq!(lowest_limit(mount.path(), "0::/\n"), None);
}

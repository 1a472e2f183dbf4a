//! The pack of the classes that a program has loaded in its earlier runs. See `docs/start-up.md`.

use std::io::{self, Read, Write};
use std::os::fd::AsRawFd;
use std::sync::OnceLock;

use jvm_cache::{Cache, Draft};
use jvm_runtime::Thread;
use jvm_runtime::packs::{Selection, Shelf};

use super::key::Key;
use super::{background, image};
use crate::loading;
use crate::settings::settings;

static PLACE: OnceLock<(&'static Cache, Key)> = OnceLock::new();

/// Maps the program's pack if it has one, and collects the classes for its next from now on.
pub fn open() {
    let Some((cache, key)) = settings().cache.as_ref().zip(Key::of_program(settings())) else { return };
    if let Ok(mut file) = cache.open(key.file_name()) {
        // SAFETY: this runs once, the key names this build, only this user can write the file, and no VM does.
        let _a_new_one_will_replace_it = key.skip(&mut file).and_then(|()| unsafe { Shelf::Program.map(&mut file) });
    }
    PLACE.get_or_init(|| (cache, key));
    loading::collect_for_pack();
}

/// As the program ends, forks a process that writes a new pack, if the old one lacks enough and nobody else is at it.
pub fn renew(thread: &Thread) -> io::Result<()> {
    let Some((cache, key)) = PLACE.get() else { return Ok(()) };
    let Some(selection) = Selection::if_worth_storing(thread) else { return Ok(()) };
    let (draft, (mut has_let_go, holding_on)) = (cache.draft(key.file_name(), false)?, io::pipe()?);
    // SAFETY: the child uses only the C library's allocator, which is ready for forks, and metadata that has no lock.
    match unsafe { libc::fork() } {
        -1 => draft.abandon(),
        0 => background::exit(write(cache, key, selection, draft, holding_on).is_err().into()),
        // When the program is seen to end, its sockets and locks must be free.
        _ => {
            drop(holding_on);
            has_let_go.read_to_end(&mut Vec::new()).map(drop)
        }
    }
}

fn write(
    cache: &Cache,
    key: &Key,
    mut selection: Selection,
    mut draft: Draft,
    holding_on: io::PipeWriter,
) -> io::Result<()> {
    // This is a fork of a process with threads, and may wait for a lock that one of them held.
    background::limit_time();
    // It outlives the program's job. In a session of its own, its low priority would count for nothing.
    let _else_it_ends_with_the_job = rustix::process::setpgid(None, None);
    // SAFETY: the caller ends the forked process next.
    unsafe { background::let_go_of_files(&mut [draft.file.as_raw_fd(), holding_on.as_raw_fd()], |_| false)? };
    drop(holding_on);
    background::lower_priority();
    // SAFETY: a VM that has ordered its image has read none.
    if image::is_ordered() && unsafe { image::map_ordered_classes() }.is_ok() {
        selection.leave_out_boot_classes();
    }
    if !selection.is_worth_storing() {
        return draft.abandon();
    }
    match draft.file.write_all(key.bytes()).and_then(|()| selection.store(&mut draft.file)) {
        Ok(()) => cache.publish(draft),
        Err(_) => draft.abandon(),
    }
}

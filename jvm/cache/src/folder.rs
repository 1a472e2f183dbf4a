//! A private folder of disposable files, bounded in size, that many processes share.

use std::fs::{self, DirBuilder, File, Metadata, OpenOptions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

/// The most that the files take together. Those used longest ago go first.
pub const MAX_BYTES: u64 = 512 << 20;
/// What even an empty file is taken to cost, which bounds the number of files too.
const LEAST_FILE_BYTES: u64 = 256 << 10;
const WRITABLE_BY_OTHERS: u32 = 0o022;

/// The cache's folder, which may not exist yet.
#[derive(Clone, Debug)]
pub struct Cache(PathBuf);

/// A file in the cache.
#[derive(Debug)]
pub struct Entry {
    /// Where it is.
    pub path: PathBuf,
    /// Its size.
    pub bytes: u64,
    /// When it was last read or written, as closely as the file system records.
    pub used: SystemTime,
}

/// A file that is being written, and that no other process is writing. Readers see none of it until it is whole.
pub struct Draft {
    /// Where to write.
    pub file: File,
    path: PathBuf,
    final_path: PathBuf,
}

impl Draft {
    /// Removes it.
    pub fn abandon(self) -> io::Result<()> {
        fs::remove_file(self.path)
    }
}

fn draft_name(name: &str) -> String {
    format!("{name}.draft")
}

fn require_private(metadata: &Metadata) -> io::Result<()> {
    let is_private = metadata.uid() == rustix::process::geteuid().as_raw() && metadata.mode() & WRITABLE_BY_OTHERS == 0;
    if is_private { Ok(()) } else { Err(io::Error::new(ErrorKind::PermissionDenied, "others can write to it")) }
}

impl Cache {
    /// `shujit` under `XDG_CACHE_HOME`, or else under `~/.cache`.
    pub fn of_user() -> io::Result<Self> {
        let named = std::env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|folder| folder.is_absolute());
        let folder = named.or_else(|| Some(std::env::home_dir().filter(|home| home.is_absolute())?.join(".cache")));
        folder
            .map(|folder| Self(folder.join("shujit")))
            .ok_or_else(|| io::Error::other("neither XDG_CACHE_HOME nor HOME is an absolute path"))
    }

    /// The folder.
    pub fn path(&self) -> &Path {
        &self.0
    }

    /// Opens a file, unless someone else could have written it.
    pub fn open(&self, name: &str) -> io::Result<File> {
        // A pipe in its place must not block.
        let file =
            OpenOptions::new().read(true).custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK).open(self.0.join(name))?;
        require_private(&file.metadata()?).map(|()| file)
    }

    /// Starts to write a file. If another process is doing so, waits for it or fails with `WouldBlock`.
    pub fn draft(&self, name: &str, waits: bool) -> io::Result<Draft> {
        DirBuilder::new().recursive(true).mode(0o700).create(&self.0)?;
        require_private(&fs::metadata(&self.0)?)?;
        let (path, final_path) = (self.0.join(draft_name(name)), self.0.join(name));
        loop {
            let file = OpenOptions::new()
                .read(true)
                .write(true)
                .create(true)
                .mode(0o600)
                .custom_flags(libc::O_NOFOLLOW)
                .open(&path)?;
            if waits {
                file.lock()?
            } else {
                file.try_lock()?
            }
            // The last holder of the lock may have published this very file meanwhile.
            if fs::metadata(&path).is_ok_and(|named| file.metadata().is_ok_and(|opened| named.ino() == opened.ino())) {
                file.set_len(0)?;
                return Ok(Draft { file, path, final_path });
            }
        }
    }

    /// Waits until whoever is writing this file now has stopped.
    pub fn await_writer(&self, name: &str) {
        let _nobody_is_writing = self.open(&draft_name(name)).and_then(|draft| draft.lock_shared());
    }

    /// Makes a finished draft the file of its name, and evicts others to make room.
    pub fn publish(&self, draft: Draft) -> io::Result<()> {
        fs::rename(&draft.path, &draft.final_path)?;
        self.trim_to(MAX_BYTES)
    }

    /// Removes a file, if it can.
    pub fn discard(&self, name: &str) {
        let _it_will_be_passed_over_again = fs::remove_file(self.0.join(name));
    }

    /// Its files, the one used last first.
    pub fn entries(&self) -> io::Result<Vec<Entry>> {
        let listing = match fs::read_dir(&self.0) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
            listing => listing?,
        };
        let describe = |found: fs::DirEntry| {
            let metadata = found.metadata().ok().filter(Metadata::is_file)?;
            Some(Entry {
                path: found.path(),
                bytes: metadata.len(),
                used: metadata.accessed().ok()?.max(metadata.modified().ok()?),
            })
        };
        let mut entries: Vec<Entry> = listing.flatten().filter_map(describe).collect();
        entries.sort_by_key(|entry| std::cmp::Reverse(entry.used));
        Ok(entries)
    }

    /// Removes files, those used longest ago first, until the rest fit `limit`.
    pub fn trim_to(&self, limit: u64) -> io::Result<()> {
        let mut total = 0;
        for entry in self.entries()? {
            total += entry.bytes.max(LEAST_FILE_BYTES);
            match if total > limit { fs::remove_file(entry.path) } else { Ok(()) } {
                Err(error) if error.kind() != ErrorKind::NotFound => return Err(error),
                _ => {}
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;
    use std::os::unix::fs::PermissionsExt;
    use std::time::Duration;

    use super::*;

    fn store(cache: &Cache, name: &str, age: u64) {
        let mut draft = cache.draft(name, false).unwrap();
        draft.file.write_all(name.as_bytes()).unwrap();
        let used = SystemTime::now() - Duration::from_secs(age);
        draft.file.set_times(fs::FileTimes::new().set_accessed(used).set_modified(used)).unwrap();
        cache.publish(draft).unwrap();
    }

    #[test]
    fn one_writer_at_a_time_and_no_reader_before_it_publishes() {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache(folder.path().join("cache"));
        let mut abandoned = cache.draft("a", false).unwrap();
        abandoned.file.write_all(b"half of something").unwrap();
        assert_eq!(cache.draft("a", false).err().unwrap().kind(), ErrorKind::WouldBlock);
        assert_eq!(cache.open("a").unwrap_err().kind(), ErrorKind::NotFound);
        drop(abandoned);
        store(&cache, "a", 0);
        assert_eq!(io::read_to_string(cache.open("a").unwrap()).unwrap(), "a");
    }

    #[test]
    fn what_others_can_write_is_refused() {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache(folder.path().join("cache"));
        store(&cache, "a", 0);
        for path in [cache.path().join("a"), cache.path().to_owned()] {
            fs::set_permissions(path, fs::Permissions::from_mode(0o777)).unwrap();
        }
        assert_eq!(cache.open("a").unwrap_err().kind(), ErrorKind::PermissionDenied);
        assert_eq!(cache.draft("b", false).err().unwrap().kind(), ErrorKind::PermissionDenied);
    }

    #[test]
    fn the_files_used_longest_ago_go_first() {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache(folder.path().join("cache"));
        [("middle", 200), ("old", 300), ("new", 100)].into_iter().for_each(|(name, age)| store(&cache, name, age));
        cache.trim_to(2 * LEAST_FILE_BYTES).unwrap();
        let left: Vec<_> = cache.entries().unwrap().into_iter().map(|entry| entry.path).collect();
        assert_eq!(left, ["new", "middle"].map(|name| cache.path().join(name)));
    }
}

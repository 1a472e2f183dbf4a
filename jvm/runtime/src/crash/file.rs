//! Where the report goes. Nothing here allocates, since the crash may be inside `malloc`.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Cursor, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use crate::console;
use crate::vm::vm;

/// As HotSpot names its report, so that whatever collects those finds this one.
const DEFAULT_NAME: &[u8] = b"./hs_err_pid%p.log";
const LAST_RESORT: &[u8] = b"/tmp/hs_err_pid%p.log";

type PathBuffer = Cursor<[u8; libc::PATH_MAX as usize]>;

/// The open report.
pub struct ReportFile(Option<(File, PathBuffer)>);

/// Replaces `%p` by the process's id, and `%%` by `%`.
fn expand(mut pattern: &[u8]) -> io::Result<PathBuffer> {
    let mut path = Cursor::new([0; _]);
    loop {
        pattern = match pattern {
            [] => return Ok(path),
            [b'%', b'p', rest @ ..] => write!(path, "{}", std::process::id()).map(|()| rest)?,
            [byte @ b'%', b'%', rest @ ..] | [byte, rest @ ..] => path.write_all(&[*byte]).map(|()| rest)?,
        };
    }
}

fn as_path(buffer: &PathBuffer) -> &Path {
    Path::new(OsStr::from_bytes(&buffer.get_ref()[..buffer.position() as usize]))
}

impl ReportFile {
    /// Creates the file of `-XX:ErrorFile`, or else one in the working folder or in `/tmp`, or else uses standard error.
    pub fn create() -> Self {
        let asked = vm().config.error_file.as_deref().map(|pattern| pattern.as_os_str().as_bytes());
        let mut patterns = asked.into_iter().chain([DEFAULT_NAME, LAST_RESORT]);
        Self(patterns.find_map(|pattern| {
            let path = expand(pattern).ok()?;
            // Anybody may have put a link in `/tmp`.
            let file =
                if pattern == LAST_RESORT { File::create_new(as_path(&path)) } else { File::create(as_path(&path)) };
            Some((file.ok()?, path))
        }))
    }

    /// Tells the user where it is.
    pub fn announce(&self) {
        if let Some((_, path)) = &self.0 {
            console::warn(format_args!("# The report is in {}\n#", as_path(path).display()));
        }
    }
}

impl Write for &ReportFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.as_ref().map_or_else(|| io::stderr().write(bytes), |(file, _)| (&*file).write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

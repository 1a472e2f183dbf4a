//! Function pointers that each carry a word of data, made without generating code.
//!
//! The program holds one page of trampolines, which are all alike: each reads its word and its target from the same
//! place in the next page. More are made by mapping that page again, in front of a page of data.

use std::arch::global_asm;
use std::io;
use std::sync::Mutex;

use jvm_abi::memory_map::PAGE;

/// What a trampoline reads. The code is as long.
#[repr(C)]
struct Data {
    word: usize,
    target: usize,
}

global_asm!(
    ".pushsection .text.jvm_trampolines, \"ax\"",
    ".balign {page}",
    ".globl jvm_trampoline_page",
    ".hidden jvm_trampoline_page",
    "jvm_trampoline_page:",
    ".rept {page} / {size}",
    "2: mov r10, [rip + 2b + {page}]",
    "jmp qword ptr [rip + 2b + {page} + 8]",
    ".balign {size}, 0xcc",
    ".endr",
    ".popsection",
    page = const PAGE,
    size = const size_of::<Data>(),
);

unsafe extern "C" {
    static jvm_trampoline_page: [u8; PAGE];
}

static UNUSED: Mutex<Vec<usize>> = Mutex::new(Vec::new());

/// Maps a page of trampolines and a page for their data.
fn map_pages() -> io::Result<usize> {
    let (template, flags) = (&raw const jvm_trampoline_page, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
    // SAFETY: the mapping is new. Nothing runs the template where it lies, and remapping leaves it readable.
    unsafe {
        let pages = libc::mmap(std::ptr::null_mut(), 2 * PAGE, libc::PROT_READ | libc::PROT_WRITE, flags, -1, 0);
        if pages == libc::MAP_FAILED {
            return Err(io::Error::last_os_error());
        }
        pages.cast::<[u8; PAGE]>().copy_from_nonoverlapping(template, 1);
        // A host that forbids running a copy lets the program's file be mapped again, from Linux 5.13 on.
        let again = libc::MREMAP_MAYMOVE | libc::MREMAP_FIXED | libc::MREMAP_DONTUNMAP;
        if libc::mprotect(pages, PAGE, libc::PROT_READ | libc::PROT_EXEC) == 0
            || libc::mremap(template as _, PAGE, PAGE, again, pages) == pages
        {
            return Ok(pages as usize);
        }
        let error = io::Error::last_os_error();
        libc::munmap(pages, 2 * PAGE);
        Err(error)
    }
}

fn data_of(trampoline: usize) -> *mut Data {
    (trampoline + PAGE) as *mut Data
}

/// The address of code that jumps to `target` with `word` in `r10`.
pub fn make(word: usize, target: unsafe extern "C" fn()) -> io::Result<usize> {
    let mut unused = UNUSED.lock().unwrap();
    if unused.is_empty() {
        let start = map_pages()?;
        unused.extend((start..start + PAGE).step_by(size_of::<Data>()));
    }
    let trampoline = unused.pop().expect("a page has trampolines");
    // SAFETY: the trampoline is unused, so its data is ours.
    unsafe { data_of(trampoline).write(Data { word, target: target as usize }) };
    Ok(trampoline)
}

/// Takes a trampoline back, and returns its word. Until it is made again, it passes 0.
///
/// # Safety
/// It came from [`make`], and is freed once.
pub unsafe fn free(trampoline: usize) -> usize {
    // SAFETY: the caller's promise.
    let word = unsafe { std::mem::take(&mut (*data_of(trampoline)).word) };
    UNUSED.lock().unwrap().push(trampoline);
    word
}

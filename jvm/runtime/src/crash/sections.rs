//! What the report says. The sections that allocate come last.

use std::backtrace::Backtrace;
use std::ffi::c_int;
use std::fs::File;
use std::io::{Read, Result, Write};
use std::os::unix::fs::FileExt;

use jvm_abi::Exit;

use super::cause::{Cause, CodeAddress, Fault};
use crate::classes::known::THREAD_NAME;
use crate::threads::{Thread, current_thread};
use crate::vm::vm;

type Section = fn(&Cause<'_>, &mut dyn Write) -> Result<()>;

/// Each with its title.
pub const SECTIONS: [(&str, Section); 9] = [
    ("Cause", |cause, out| writeln!(out, "  {cause}")),
    ("Process", process),
    ("Registers", |cause, out| if_fault(cause, out, registers)),
    ("Code round the fault", |cause, out| if_fault(cause, out, code)),
    ("Top of the stack", |cause, out| if_fault(cause, out, stack)),
    ("Java thread", java_thread),
    ("Java frames", java_frames),
    ("Native frames", native_frames),
    ("Memory map", |_, out| copy_text("/proc/self/maps", out)),
];

const REGISTERS: [(&str, c_int); 18] = [
    ("rax", libc::REG_RAX),
    ("rbx", libc::REG_RBX),
    ("rcx", libc::REG_RCX),
    ("rdx", libc::REG_RDX),
    ("rsi", libc::REG_RSI),
    ("rdi", libc::REG_RDI),
    ("rbp", libc::REG_RBP),
    ("rsp", libc::REG_RSP),
    ("r8", libc::REG_R8),
    ("r9", libc::REG_R9),
    ("r10", libc::REG_R10),
    ("r11", libc::REG_R11),
    ("r12", libc::REG_R12),
    ("r13", libc::REG_R13),
    ("r14", libc::REG_R14),
    ("r15", libc::REG_R15),
    ("rip", libc::REG_RIP),
    ("flags", libc::REG_EFL),
];
const REGISTERS_TO_A_LINE: usize = 4;
const BYTES_TO_A_LINE: usize = 16;
/// How much code is shown on each side of the fault.
const CODE_BYTES: usize = 64;
const STACK_WORDS: usize = 24;
const MOST_FRAMES: usize = 200;
const WORD: usize = size_of::<usize>();

/// The bytes at `address`, if they are mapped.
fn peek<const COUNT: usize>(address: usize) -> Option<[u8; COUNT]> {
    let mut bytes = [0; COUNT];
    File::open("/proc/self/mem").ok()?.read_exact_at(&mut bytes, address as u64).ok().map(|()| bytes)
}

fn peek_word(address: usize) -> Option<usize> {
    peek(address).map(usize::from_ne_bytes)
}

/// Copies a file of `/proc`, with spaces between the strings of a list.
fn copy_text(path: &str, out: &mut dyn Write) -> Result<()> {
    let (mut file, mut buffer) = (File::open(path)?, [0; 512]);
    while let count @ 1.. = file.read(&mut buffer)? {
        out.write_all(&buffer.map(|byte| if byte == 0 { b' ' } else { byte })[..count])?;
    }
    Ok(())
}

fn if_fault(cause: &Cause<'_>, out: &mut dyn Write, write: fn(&Fault, &mut dyn Write) -> Result<()>) -> Result<()> {
    match cause.fault() {
        Some(fault) => write(fault, out),
        None => writeln!(out, "  none: the processor has not faulted"),
    }
}

fn process(_: &Cause<'_>, out: &mut dyn Write) -> Result<()> {
    let (version, release) = (env!("CARGO_PKG_VERSION"), vm().config.java_release);
    writeln!(
        out,
        "  shujit {version} on JDK {release}, pid {}, up for {:.3?}",
        std::process::id(),
        vm().started.elapsed()
    )?;
    write!(out, "  system thread: ")?;
    copy_text("/proc/thread-self/comm", out)?;
    write!(out, "  command line: ")?;
    copy_text("/proc/self/cmdline", out)?;
    writeln!(out)
}

fn registers(fault: &Fault, out: &mut dyn Write) -> Result<()> {
    REGISTERS.chunks(REGISTERS_TO_A_LINE).try_for_each(|line| {
        line.iter().try_for_each(|&(name, number)| write!(out, " {name:>5}={:#018x}", fault.register(number)))?;
        writeln!(out)
    })
}

fn code(fault: &Fault, out: &mut dyn Write) -> Result<()> {
    let instruction = fault.register(libc::REG_RIP);
    for start in
        (instruction.saturating_sub(CODE_BYTES)..instruction.saturating_add(CODE_BYTES)).step_by(BYTES_TO_A_LINE)
    {
        write!(out, "{}{start:#018x}:", if start == instruction { "=>" } else { "  " })?;
        match peek::<BYTES_TO_A_LINE>(start) {
            Some(bytes) => bytes.iter().try_for_each(|byte| write!(out, " {byte:02x}"))?,
            None => write!(out, " not mapped")?,
        }
        writeln!(out)?;
    }
    Ok(())
}

fn stack(fault: &Fault, out: &mut dyn Write) -> Result<()> {
    let places = (0..STACK_WORDS).map(|position| fault.register(libc::REG_RSP).wrapping_add(position * WORD));
    let mut words = places.map_while(|place| Some((place, peek_word(place)?)));
    words.try_for_each(|(place, word)| writeln!(out, "  {place:#018x}: {}", CodeAddress(word)))
}

fn crashed_thread() -> Option<&'static Thread> {
    // SAFETY: the thread is this one, and does nothing else from here on.
    current_thread().map(|thread| unsafe { thread.as_ref() })
}

fn java_thread(_: &Cause<'_>, out: &mut dyn Write) -> Result<()> {
    let name = crashed_thread().and_then(|thread| thread.load(&thread.context.java_thread)?.get_ref(&THREAD_NAME));
    match name {
        Some(name) => writeln!(out, "  \"{}\"", name.to_text()),
        None => writeln!(out, "  none"),
    }
}

/// The frame pointer and return address with which to start on the compiled frames that a fault has interrupted.
fn interrupted_frames(fault: &Fault, out: &mut dyn Write) -> Result<Option<(usize, usize)>> {
    let [instruction, frame, top] = [libc::REG_RIP, libc::REG_RBP, libc::REG_RSP].map(|number| fault.register(number));
    let Some(compiler) = vm().compiler else { return Ok(None) };
    Ok(match compiler.origin_of(instruction) {
        Some(_) if compiler.null_trap(instruction).is_some() => Some((frame, instruction + 1)),
        // Only calls and traps are mapped back to bytecode.
        Some((_, method)) => {
            writeln!(out, "  in {method}")?;
            peek_word(frame).zip(peek_word(frame.wrapping_add(WORD)))
        }
        // Stubs and intrinsics build no frame.
        None => peek_word(top).filter(|&caller| compiler.origin_of(caller).is_some()).map(|caller| (frame, caller)),
    })
}

fn java_frames(cause: &Cause<'_>, out: &mut dyn Write) -> Result<()> {
    let Some(thread) = crashed_thread() else { return writeln!(out, "  none") };
    let interrupted = cause.fault().map(|fault| interrupted_frames(fault, out)).transpose()?.flatten();
    let previous = thread.context.anchor.get();
    let exit = interrupted.map(|(frame, return_address)| Exit::new(previous, frame, return_address));
    thread.context.anchor.set(exit.as_ref().map_or(previous, |exit| std::ptr::from_ref(exit).cast()));
    let mut frames = thread.activations().take(MOST_FRAMES);
    let written = frames.try_for_each(|at| writeln!(out, "  at {}", at.method.describe_frame(at.bci)));
    // The exit ends here, and a collection or a profiler may yet walk this thread.
    thread.context.anchor.set(previous);
    written
}

fn native_frames(cause: &Cause<'_>, out: &mut dyn Write) -> Result<()> {
    let frames = format!("{:#}", Backtrace::force_capture());
    // The newer frames are the report's own.
    let mark = cause.fault().map_or("::crash::crash".into(), |fault| format!(" {:#x} ", fault.register(libc::REG_RIP)));
    let first = frames.lines().position(|line| line.contains(&mark));
    frames.lines().skip(first.unwrap_or(0)).take(2 * MOST_FRAMES).try_for_each(|line| writeln!(out, "{line}"))
}

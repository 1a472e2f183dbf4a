//! A stream of bytes that never blocks: a TCP socket, or shared memory with a Unix socket beside it.
//!
//! The Unix socket brings the memory's file. After that a byte on it only says "look", to a reader that is not
//! looking already, and its end tells that the peer has gone. So either way a reader waits on the socket.

use std::io::{self, ErrorKind, IoSlice, IoSliceMut, Read, Write};
use std::mem::MaybeUninit;
use std::os::fd::AsFd;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;
use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer, SendAncillaryMessage, SendFlags,
    recvmsg, sendmsg,
};
use socket2::{Socket, TcpKeepalive};

use super::rings::Rings;

/// The kernel probes an idle connection, at no cost to us, and so notices a machine that has gone.
const KEEPALIVE: TcpKeepalive =
    TcpKeepalive::new().with_time(Duration::from_secs(60)).with_interval(Duration::from_secs(10)).with_retries(6);
const ROOM_FOR_FILE: usize = rustix::cmsg_space!(ScmRights(1));
/// How many calls to look are taken off the socket at once.
const CALLS_AT_ONCE: usize = 256;

/// A connection's bytes. A read into a buffer of [`CAPACITY`](super::rings::CAPACITY) leaves none that the socket
/// would not tell of.
pub struct Transport {
    /// What a reader waits on.
    pub socket: Socket,
    rings: Option<Rings>,
    is_watching: AtomicBool,
}

/// `None` in place of the error that says "not now".
pub fn unless_blocked<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == ErrorKind::WouldBlock => Ok(None),
        result => result.map(Some),
    }
}

impl Transport {
    /// On a Unix socket, the side that `has_accepted` makes the memory.
    pub fn new(socket: Socket, has_accepted: bool, deadline: Instant) -> io::Result<Self> {
        socket.set_nonblocking(true)?;
        let mut transport = Self { socket, rings: None, is_watching: AtomicBool::new(false) };
        if !transport.socket.local_addr()?.is_unix() {
            transport.socket.set_tcp_nodelay(true)?;
            transport.socket.set_tcp_keepalive(&KEEPALIVE)?;
        } else if has_accepted {
            transport.rings = Some(transport.offer_rings()?);
        } else {
            transport.rings = Some(transport.accept_rings(deadline)?);
        }
        Ok(transport)
    }

    fn offer_rings(&self) -> io::Result<Rings> {
        let (rings, file) = Rings::create()?;
        let (files, mut room) = ([file.as_fd()], [MaybeUninit::uninit(); ROOM_FOR_FILE]);
        let mut control = SendAncillaryBuffer::new(&mut room);
        control.push(SendAncillaryMessage::ScmRights(&files));
        sendmsg(&self.socket, &[IoSlice::new(&[0])], &mut control, SendFlags::NOSIGNAL)?;
        Ok(rings)
    }

    fn accept_rings(&self, deadline: Instant) -> io::Result<Rings> {
        let mut room = [MaybeUninit::uninit(); ROOM_FOR_FILE];
        let mut control = RecvAncillaryBuffer::new(&mut room);
        let mut receive =
            || recvmsg(&self.socket, &mut [IoSliceMut::new(&mut [0])], &mut control, RecvFlags::CMSG_CLOEXEC);
        while unless_blocked(receive().map_err(io::Error::from))?.is_none() {
            self.await_bytes(Some(deadline))?;
        }
        let file = control.drain().find_map(|message| match message {
            RecvAncillaryMessage::ScmRights(mut files) => files.next(),
            _ => None,
        });
        Rings::open(&file.ok_or_else(|| io::Error::other("it shares no memory"))?)
    }

    /// Says whether a thread keeps reading without waiting. Returns whether bytes have come that the socket may not tell of.
    pub fn watch(&self, is_watching: bool) -> bool {
        self.is_watching.store(is_watching, SeqCst);
        self.rings.as_ref().is_some_and(|rings| rings.watch(is_watching))
    }

    /// Waits for something to read. It may return early.
    pub fn await_bytes(&self, deadline: Option<Instant>) -> io::Result<()> {
        self.poll(PollFlags::IN, time_until(deadline)?).map(drop)
    }

    /// Waits for room to write. It may return early.
    pub fn await_room(&self, deadline: Option<Instant>) -> io::Result<()> {
        let left = time_until(deadline)?;
        let Some(rings) = &self.rings else { return self.poll(PollFlags::OUT, left).map(drop) };
        if self.poll(PollFlags::empty(), Some(Duration::ZERO))?.contains(PollFlags::HUP) {
            return Err(ErrorKind::BrokenPipe.into());
        }
        rings.await_room();
        Ok(())
    }

    fn poll(&self, wanted: PollFlags, timeout: Option<Duration>) -> io::Result<PollFlags> {
        let mut sources = [PollFd::new(&self.socket, wanted)];
        match poll(&mut sources, timeout.and_then(|left| Timespec::try_from(left).ok()).as_ref()) {
            Ok(_) | Err(Errno::INTR) => Ok(sources[0].revents()),
            Err(error) => Err(error.into()),
        }
    }
}

fn time_until(deadline: Option<Instant>) -> io::Result<Option<Duration>> {
    match deadline.map(|deadline| deadline.saturating_duration_since(Instant::now())) {
        Some(Duration::ZERO) => Err(io::Error::new(ErrorKind::TimedOut, "it did not answer in time")),
        left => Ok(left),
    }
}

impl Read for &Transport {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Some(rings) = &self.rings else { return (&self.socket).read(buffer) };
        // The calls go first, so that one for later bytes stays.
        let call = (!self.is_watching.load(SeqCst)).then(|| (&self.socket).read(&mut [0; CALLS_AT_ONCE]));
        match (rings.read(buffer), call) {
            (0, Some(ended @ (Ok(0) | Err(_)))) => ended,
            (0, _) => Err(ErrorKind::WouldBlock.into()),
            (length, _) => Ok(length),
        }
    }
}

impl Write for &Transport {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.write_vectored(&[IoSlice::new(bytes)])
    }

    fn write_vectored(&mut self, pieces: &[IoSlice<'_>]) -> io::Result<usize> {
        let Some(rings) = &self.rings else { return (&self.socket).write_vectored(pieces) };
        let mut total = 0;
        for piece in pieces {
            let length = rings.write(piece);
            total += length;
            if length < piece.len() {
                break;
            }
        }
        if total == 0 {
            return Err(ErrorKind::WouldBlock.into());
        } else if !rings.is_watched() {
            // If the socket is full, the reader has calls enough.
            unless_blocked((&self.socket).write(&[0]))?;
        }
        Ok(total)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

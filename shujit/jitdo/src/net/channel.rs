//! Frames over TLS over a socket that never blocks, so that one thread can send while another receives.

use std::io::{self, BufRead, ErrorKind, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;
use rustix::net::sockopt;
use rustls::Connection;

use crate::wire::{Frame, Frames};

/// How much is encrypted before it is written, and how much is read at once: the peer decrypts one piece while
/// we encrypt the next, and each stays in the cache.
const PIECE_BYTES: usize = 128 << 10;
/// The kernel probes an idle connection, at no cost to us, and so notices a machine that has gone.
const KEEPALIVE_IDLE: Duration = Duration::from_secs(60);
const KEEPALIVE_INTERVAL: Duration = Duration::from_secs(10);
const KEEPALIVE_PROBES: u32 = 6;

/// A connection whose peer has proved that it has the secret.
pub struct Channel {
    socket: TcpStream,
    /// Never held while waiting.
    tls: Mutex<Connection>,
    /// Held while a frame goes out.
    sending: Mutex<()>,
}

/// What the one thread that receives at a time keeps.
pub struct Receiver {
    ciphertext: Box<[u8]>,
    frames: Frames,
    /// The frames that have arrived, the oldest first.
    pub arrived: Vec<Frame>,
}

impl Default for Receiver {
    fn default() -> Self {
        Self { ciphertext: vec![0; PIECE_BYTES].into(), frames: Frames::default(), arrived: Vec::new() }
    }
}

impl Receiver {
    /// Whether a frame has begun and not ended.
    pub fn is_midway(&self) -> bool {
        self.frames.is_midway()
    }

    fn take_plaintext(&mut self, tls: &mut Connection) -> io::Result<()> {
        let mut reader = tls.reader();
        while let Some(plaintext) = unless_blocked(reader.fill_buf())? {
            let length = not_ended(plaintext.len())?;
            self.frames.feed(plaintext, &mut self.arrived).map_err(|error| io::Error::other(error.to_string()))?;
            reader.consume(length);
        }
        Ok(())
    }
}

fn unless_blocked<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == ErrorKind::WouldBlock => Ok(None),
        result => result.map(Some),
    }
}

fn not_ended(length: usize) -> io::Result<usize> {
    if length == 0 { Err(io::Error::other("it closed the connection")) } else { Ok(length) }
}

fn explain(error: rustls::Error) -> io::Error {
    match error {
        rustls::Error::InvalidCertificate(_) => io::Error::other("authentication failed: it has another secret"),
        _ => io::Error::other(format!("TLS failed: {error}")),
    }
}

impl Channel {
    /// Runs the handshake, which must end by `deadline`.
    pub fn establish(socket: TcpStream, mut tls: Connection, deadline: Instant) -> io::Result<Self> {
        socket.set_nodelay(true)?;
        socket.set_nonblocking(true)?;
        sockopt::set_socket_keepalive(&socket, true)?;
        sockopt::set_tcp_keepidle(&socket, KEEPALIVE_IDLE)?;
        sockopt::set_tcp_keepintvl(&socket, KEEPALIVE_INTERVAL)?;
        sockopt::set_tcp_keepcnt(&socket, KEEPALIVE_PROBES)?;
        tls.set_buffer_limit(None);
        let channel = Self { socket, tls: Mutex::new(tls), sending: Mutex::new(()) };
        loop {
            channel.flush(Some(deadline))?;
            let mut tls = channel.tls.lock().unwrap();
            if !tls.is_handshaking() {
                drop(tls);
                return Ok(channel);
            }
            channel.await_ready(PollFlags::IN, Some(deadline))?;
            unless_blocked(tls.read_tls(&mut &channel.socket).and_then(not_ended))?;
            if let Err(error) = tls.process_new_packets() {
                let _alert_is_a_courtesy = tls.write_tls(&mut &channel.socket);
                return Err(explain(error));
            }
        }
    }

    /// The socket, to wait on.
    pub fn socket(&self) -> &TcpStream {
        &self.socket
    }

    fn await_ready(&self, wanted: PollFlags, deadline: Option<Instant>) -> io::Result<()> {
        let left = deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
        if left == Some(Duration::ZERO) {
            return Err(io::Error::new(ErrorKind::TimedOut, "it did not answer in time"));
        }
        let timeout = left.and_then(|left| Timespec::try_from(left).ok());
        match poll(&mut [PollFd::new(&self.socket, wanted)], timeout.as_ref()) {
            Ok(_) | Err(Errno::INTR) => Ok(()),
            Err(error) => Err(error.into()),
        }
    }

    /// Writes what the socket takes. Returns whether that was all.
    fn try_flush(&self) -> io::Result<bool> {
        let mut tls = self.tls.lock().unwrap();
        while tls.wants_write() && unless_blocked(tls.write_tls(&mut &self.socket))?.is_some() {}
        Ok(!tls.wants_write())
    }

    fn flush(&self, deadline: Option<Instant>) -> io::Result<()> {
        while !self.try_flush()? {
            self.await_ready(PollFlags::OUT, deadline)?;
        }
        Ok(())
    }

    /// Sends a frame, waiting for room until the channel is closed.
    pub fn send(&self, frame: &[u8]) -> io::Result<()> {
        self.send_with(frame, || ())
    }

    /// [`Channel::send`], which calls `before_waiting` each time that it has to wait.
    pub fn send_with(&self, frame: &[u8], mut before_waiting: impl FnMut()) -> io::Result<()> {
        let _turn = self.sending.try_lock().unwrap_or_else(|_| {
            before_waiting();
            self.sending.lock().unwrap()
        });
        for piece in frame.chunks(PIECE_BYTES) {
            self.tls.lock().unwrap().writer().write_all(piece)?;
            if !self.try_flush()? {
                before_waiting();
                self.flush(None)?;
            }
        }
        Ok(())
    }

    /// Sends a small frame, unless other data is on its way out. It never waits.
    pub fn send_if_quiet(&self, frame: &[u8]) -> io::Result<()> {
        if let Ok(_turn) = self.sending.try_lock()
            && self.try_flush()?
        {
            self.tls.lock().unwrap().writer().write_all(frame)?;
            self.try_flush()?;
        }
        Ok(())
    }

    /// Takes in some of what has arrived, without waiting. Returns whether there was anything.
    pub fn receive(&self, receiver: &mut Receiver) -> io::Result<bool> {
        let read = (&self.socket).read(&mut receiver.ciphertext).and_then(not_ended);
        let Some(length) = unless_blocked(read)? else { return Ok(false) };
        let (mut tls, mut position) = (self.tls.lock().unwrap(), 0);
        while position < length {
            position += not_ended(tls.read_tls(&mut &receiver.ciphertext[position..length])?)?;
            tls.process_new_packets().map_err(explain)?;
            receiver.take_plaintext(&mut tls)?;
        }
        Ok(true)
    }

    /// Waits for the first frame. Others that came with it stay in `receiver`.
    pub fn receive_first(&self, receiver: &mut Receiver, deadline: Instant) -> io::Result<Frame> {
        receiver.take_plaintext(&mut self.tls.lock().unwrap())?;
        while receiver.arrived.is_empty() {
            self.await_ready(PollFlags::IN, Some(deadline))?;
            self.receive(receiver)?;
        }
        Ok(receiver.arrived.remove(0))
    }

    /// Ends the connection, and every wait on it.
    pub fn close(&self) {
        let _closed_already = self.socket.shutdown(Shutdown::Both);
    }
}

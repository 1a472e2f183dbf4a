//! Frames over TLS over a transport that never blocks, so that one thread can send while another receives.

use std::io::{self, BufRead, Read, Write};
use std::net::Shutdown;
use std::sync::Mutex;
use std::time::Instant;

use rustls::Connection;
use socket2::Socket;

use super::rings::CAPACITY;
use super::transport::{Transport, unless_blocked};
use crate::wire::{Frame, Frames};

/// How much is encrypted before it is written: the peer decrypts one piece while we encrypt the next, and each stays
/// in the cache.
const PIECE_BYTES: usize = 64 << 10;

/// A connection whose peer has proved that it has the secret.
pub struct Channel {
    transport: Transport,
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
        Self { ciphertext: vec![0; CAPACITY].into(), frames: Frames::default(), arrived: Vec::new() }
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
    pub fn establish(socket: Socket, mut tls: Connection, deadline: Instant) -> io::Result<Self> {
        let transport = Transport::new(socket, matches!(tls, Connection::Server(_)), deadline)?;
        tls.set_buffer_limit(None);
        let channel = Self { transport, tls: Mutex::new(tls), sending: Mutex::new(()) };
        loop {
            channel.flush(Some(deadline))?;
            let mut tls = channel.tls.lock().unwrap();
            if !tls.is_handshaking() {
                drop(tls);
                return Ok(channel);
            }
            if unless_blocked(tls.read_tls(&mut &channel.transport).and_then(not_ended))?.is_none() {
                channel.transport.await_bytes(Some(deadline))?;
            }
            if let Err(error) = tls.process_new_packets() {
                let _alert_is_a_courtesy = tls.write_tls(&mut &channel.transport);
                return Err(explain(error));
            }
        }
    }

    /// The socket, to wait on.
    pub fn socket(&self) -> &Socket {
        &self.transport.socket
    }

    /// Says whether a thread keeps receiving without waiting. Returns whether it must receive before it may wait.
    pub fn watch(&self, is_watching: bool) -> bool {
        self.transport.watch(is_watching)
    }

    /// Writes what the socket takes. Returns whether that was all.
    fn try_flush(&self) -> io::Result<bool> {
        let mut tls = self.tls.lock().unwrap();
        while tls.wants_write() && unless_blocked(tls.write_tls(&mut &self.transport))?.is_some() {}
        Ok(!tls.wants_write())
    }

    fn flush(&self, deadline: Option<Instant>) -> io::Result<()> {
        while !self.try_flush()? {
            self.transport.await_room(deadline)?;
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
        let read = (&self.transport).read(&mut receiver.ciphertext).and_then(not_ended);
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
        // The handshake reads little at a time, so it may have left bytes that the socket has told of already.
        self.receive(receiver)?;
        while receiver.arrived.is_empty() {
            if !self.receive(receiver)? {
                self.transport.await_bytes(Some(deadline))?;
            }
        }
        Ok(receiver.arrived.remove(0))
    }

    /// Ends the connection, and every wait on it.
    pub fn close(&self) {
        let _closed_already = self.socket().shutdown(Shutdown::Both);
    }
}

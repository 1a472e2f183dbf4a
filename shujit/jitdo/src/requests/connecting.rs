//! Making links, by listening and by dialling.

use std::io;
use std::net::{SocketAddr, TcpListener, TcpStream, ToSocketAddrs};
use std::sync::{Arc, Mutex, Weak};
use std::time::{Duration, Instant};

use super::link::Link;
use super::manager::Manager;
use crate::net::{Channel, Receiver, accept_forever, dial_locally, listen_locally, peer_address};
use crate::wire::{Address, Hello, decode, encode};

impl Manager {
    /// Starts to take connections. Returns the address that was bound.
    pub fn listen(&'static self, address: &Address) -> io::Result<SocketAddr> {
        let listener = TcpListener::bind((address.host.as_str(), address.port))?;
        let bound = listener.local_addr()?;
        self.listening.set(bound).map_err(|_| io::Error::other("this VM listens already"))?;
        let serve = move |channel| {
            if let Ok(link) = self.greet(channel, None, Instant::now() + self.timeout()) {
                self.keep(&link);
            }
        };
        for listener in [listener.into()].into_iter().chain(listen_locally(bound)) {
            let accept = move || accept_forever(&listener, &self.credentials, serve);
            std::thread::Builder::new().name("jitdo listener".into()).spawn(accept)?;
        }
        Ok(bound)
    }

    /// The open link to `address`, dialled if need be.
    pub fn connect(&'static self, address: &Address) -> io::Result<Arc<Link>> {
        let deadline = Instant::now() + self.timeout();
        let entry = self.dialled.lock().unwrap().entry(address.clone()).or_default().clone();
        let mut entry = entry.lock().unwrap();
        if let Some(link) = entry.upgrade().filter(|link| link.is_open()) {
            return Ok(link);
        }
        // An entry that only the table holds is not locked.
        let is_in_use =
            |other: &Arc<Mutex<Weak<Link>>>| Arc::strong_count(other) > 1 || other.lock().unwrap().strong_count() > 0;
        self.dialled.lock().unwrap().retain(|_, other| is_in_use(other));
        let link = self.greet(self.dial(address, deadline)?, Some(address), deadline)?;
        let kept = link.clone();
        if let Err(error) = std::thread::Builder::new().name("jitdo link".into()).spawn(move || self.keep(&kept)) {
            link.close(&error);
            self.announce_closed(&link);
            return Err(error);
        }
        *entry = Arc::downgrade(&link);
        Ok(link)
    }

    /// Connects to the first of the host's addresses that answers. Anybody may have taken a Unix socket's name.
    fn dial(&self, address: &Address, deadline: Instant) -> io::Result<Channel> {
        let establish = |socket| Channel::establish(socket, self.credentials.client(), deadline);
        let mut outcome = Err(io::Error::other("the host has no address"));
        for candidate in (address.host.as_str(), address.port).to_socket_addrs()? {
            if let Some(Ok(channel)) = dial_locally(candidate).map(establish) {
                return Ok(channel);
            }
            let left = deadline.saturating_duration_since(Instant::now()).max(Duration::from_millis(1));
            outcome = TcpStream::connect_timeout(&candidate, left);
            if outcome.is_ok() {
                break;
            }
        }
        establish(outcome?.into())
    }

    fn greet(&self, channel: Channel, dialled: Option<&Address>, deadline: Instant) -> io::Result<Arc<Link>> {
        let hello = Hello { node: self.node, port: self.listening.get().map(SocketAddr::port) };
        channel.send(&encode(&hello).expect("a greeting is small"))?;
        let mut receiver = Receiver::default();
        let answer = channel.receive_first(&mut receiver, deadline)?;
        let Hello { node, port } = decode(answer.rest()).map_err(|error| io::Error::other(error.to_string()))?;
        let source = peer_address(channel.socket())?;
        let seen = || Address { host: source.ip().to_canonical().to_string(), port: port.unwrap_or(source.port()) };
        let address = dialled.cloned().unwrap_or_else(seen);
        let link = Arc::new(Link::new(channel, receiver, node, address, port.is_some())?);
        self.links.lock().unwrap().push(link.clone());
        Ok(link)
    }
}

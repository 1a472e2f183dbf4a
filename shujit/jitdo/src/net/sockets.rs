//! A node that loopback reaches also listens on a Unix socket, through which its callers come to share memory.
//!
//! Both ends of such a connection have abstract names that spell TCP addresses, so nothing above tells the two apart.

use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::ops::RangeInclusive;

use socket2::{Domain, SockAddr, Socket, Type};

const NAME_PREFIX: &str = "jitdo/";
/// What a caller's name may have for a port: the dynamic ones (RFC 6335).
const CALLER_PORTS: RangeInclusive<u16> = 49152..=u16::MAX;
const BACKLOG: i32 = 128;

fn local_name(address: SocketAddr) -> io::Result<SockAddr> {
    SockAddr::unix(format!("\0{NAME_PREFIX}{address}"))
}

fn on_loopback(port: u16) -> SocketAddr {
    (Ipv4Addr::LOCALHOST, port).into()
}

/// The Unix socket that goes with a TCP listener at `bound`, if it should have one and the name is free.
pub fn listen_locally(bound: SocketAddr) -> Option<Socket> {
    let address = if bound.ip() == Ipv4Addr::UNSPECIFIED { on_loopback(bound.port()) } else { bound };
    let socket = Socket::new(Domain::UNIX, Type::STREAM, None).ok().filter(|_| address.ip().is_loopback())?;
    socket.bind(&local_name(address).ok()?).and_then(|()| socket.listen(BACKLOG)).ok()?;
    Some(socket)
}

/// Connects to the Unix socket of the node at `address`, if there is one.
pub fn dial_locally(address: SocketAddr) -> Option<Socket> {
    let socket = Socket::new(Domain::UNIX, Type::STREAM.nonblocking(), None).ok()?;
    CALLER_PORTS.into_iter().find_map(|port| socket.bind(&local_name(on_loopback(port)).ok()?).ok())?;
    socket.connect(&local_name(address).ok()?).ok()?;
    Some(socket)
}

/// Where the other end is.
pub fn peer_address(socket: &Socket) -> io::Result<SocketAddr> {
    let peer = socket.peer_addr()?;
    let spelt = || str::from_utf8(peer.as_abstract_namespace()?).ok()?.strip_prefix(NAME_PREFIX)?.parse().ok();
    let local = || spelt().filter(|address: &SocketAddr| address.ip().is_loopback());
    peer.as_socket().or_else(local).ok_or_else(|| io::Error::other("it has no address"))
}

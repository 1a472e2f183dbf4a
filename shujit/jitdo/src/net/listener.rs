//! Taking connections from strangers, who get little time and little room until they have authenticated.

use std::collections::VecDeque;
use std::io;
use std::net::Shutdown;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use socket2::Socket;

use super::channel::Channel;
use super::tls::Credentials;

/// One more drops the oldest, so that silent connections cannot keep a real caller out.
const MAX_STRANGERS: usize = 64;
const HANDSHAKE_TIME: Duration = Duration::from_secs(10);
/// The pause after `accept` fails, as it does while the process has no descriptor to spare.
const RETRY_PAUSE: Duration = Duration::from_millis(50);

/// Hands each connection that authenticates to `serve`, on a thread of its own.
pub fn accept_forever(listener: &Socket, credentials: &Credentials, serve: impl Fn(Channel) + Sync) -> ! {
    let strangers: Mutex<VecDeque<Arc<Socket>>> = Mutex::default();
    let forget = |stranger: &Arc<Socket>| strangers.lock().unwrap().retain(|other| !Arc::ptr_eq(other, stranger));
    let (forget, serve) = (&forget, &serve);
    std::thread::scope(|scope| {
        let accept = || -> io::Result<()> {
            let (socket, _) = listener.accept()?;
            let stranger = Arc::new(socket.try_clone()?);
            let mut waiting = strangers.lock().unwrap();
            if waiting.len() == MAX_STRANGERS {
                let _closed_already = waiting.pop_front().map(|oldest| oldest.shutdown(Shutdown::Both));
            }
            waiting.push_back(stranger.clone());
            drop(waiting);
            let greet = move || {
                let channel = Channel::establish(socket, credentials.server(), Instant::now() + HANDSHAKE_TIME);
                forget(&stranger);
                drop(stranger);
                channel.map(serve)
            };
            std::thread::Builder::new().name("jitdo link".into()).spawn_scoped(scope, greet).map(drop)
        };
        loop {
            if accept().is_err() {
                std::thread::sleep(RETRY_PAUSE);
            }
        }
    })
}

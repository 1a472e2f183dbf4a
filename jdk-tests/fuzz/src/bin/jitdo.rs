//! Any bytes as a JITDO stream, and as each kind of message. What decodes survives being sent on.
#![no_main]

#[allow(dead_code, unused_imports, reason = "the rest of JITDO uses more of it")]
#[path = "../../../../shujit/jitdo/src/wire/mod.rs"]
mod wire;

use wire::{Envelope, Frames, Hello, Release, Reply, Request, decode, encode};

macro_rules! round_trip {
    ($body:expr, $($kind:ty),*) => {$(
        if let Ok(message) = decode::<$kind>($body) {
            let mut received = Vec::new();
            Frames::default().feed(&encode(&message).unwrap(), &mut received).unwrap();
            assert_eq!(decode(received[0].rest()), Ok(message));
        }
    )*};
}

fn read_message(body: &[u8]) {
    round_trip!(body, Hello, Request<'_>, Reply<'_>, Release);
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    read_message(bytes);
    let (mut frames, mut complete) = (Frames::default(), Vec::new());
    let piece_length = bytes.last().map_or(1, |&last| usize::from(last) + 1);
    let _malformed = bytes.chunks(piece_length).try_for_each(|piece| frames.feed(piece, &mut complete));
    for mut frame in complete {
        if frame.take::<Envelope>().is_ok() {
            read_message(frame.rest());
        }
    }
});

//! Frames: a 32-bit little-endian length, and that many bytes of `postcard`.

use std::fmt;

use serde::{Deserialize, Serialize};

/// The most that a frame holds.
pub const MAX_FRAME_BYTES: usize = 64 << 20;
const LENGTH_BYTES: usize = size_of::<u32>();
/// Most frames fit in this.
const USUAL_BYTES: usize = 128;

/// Why what a peer sent makes no sense.
#[derive(Debug, PartialEq, Eq)]
pub struct Malformed(pub String);

impl fmt::Display for Malformed {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "it sent a malformed message ({})", self.0)
    }
}

impl From<postcard::Error> for Malformed {
    fn from(error: postcard::Error) -> Self {
        Self(error.to_string())
    }
}

/// The size of a message that does not fit in a frame.
#[derive(Debug, PartialEq, Eq)]
pub struct TooLarge(pub usize);

impl fmt::Display for TooLarge {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "a message of {} bytes exceeds the limit of {MAX_FRAME_BYTES}", self.0)
    }
}

/// A whole frame for `message`.
pub fn encode(message: &impl Serialize) -> Result<Vec<u8>, TooLarge> {
    let mut output = postcard::Serializer { output: Output(Vec::with_capacity(USUAL_BYTES)) };
    output.output.0.extend([0; LENGTH_BYTES]);
    message.serialize(&mut output).expect("messages are plain data");
    let mut frame = output.output.0;
    let length = frame.len() - LENGTH_BYTES;
    if length > MAX_FRAME_BYTES {
        return Err(TooLarge(length));
    }
    frame[..LENGTH_BYTES].copy_from_slice(&(length as u32).to_le_bytes());
    Ok(frame)
}

/// Appends to a vector, whole slices at a time.
struct Output(Vec<u8>);

impl postcard::ser_flavors::Flavor for Output {
    type Output = Vec<u8>;

    fn try_push(&mut self, byte: u8) -> postcard::Result<()> {
        self.0.push(byte);
        Ok(())
    }

    fn try_extend(&mut self, bytes: &[u8]) -> postcard::Result<()> {
        // The slack keeps what follows a long slice from doubling the vector.
        self.0.reserve(bytes.len() + USUAL_BYTES / 2);
        self.0.extend_from_slice(bytes);
        Ok(())
    }

    fn finalize(self) -> postcard::Result<Vec<u8>> {
        Ok(self.0)
    }
}

/// The message that `bytes` hold, with nothing after it.
pub fn decode<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> Result<T, Malformed> {
    match postcard::take_from_bytes(bytes)? {
        (message, []) => Ok(message),
        (_, rest) => Err(Malformed(format!("{} bytes too many", rest.len()))),
    }
}

/// A frame that has arrived, read from the front.
#[derive(Debug)]
pub struct Frame {
    bytes: Vec<u8>,
    position: usize,
}

impl Frame {
    /// Takes the message at the front.
    pub fn take<T: for<'a> Deserialize<'a>>(&mut self) -> Result<T, Malformed> {
        let (message, rest) = postcard::take_from_bytes(self.rest())?;
        self.position = self.bytes.len() - rest.len();
        Ok(message)
    }

    /// What has not been taken.
    pub fn rest(&self) -> &[u8] {
        &self.bytes[self.position..]
    }
}

/// Cuts a stream into frames.
#[derive(Default)]
pub struct Frames {
    /// The frame so far, with its length.
    partial: Vec<u8>,
}

impl Frames {
    /// Takes in more of the stream, and adds the frames that this completes to `complete`.
    pub fn feed(&mut self, mut bytes: &[u8], complete: &mut Vec<Frame>) -> Result<(), Malformed> {
        loop {
            let length = self.partial.first_chunk().map_or(0, |&length| u32::from_le_bytes(length) as usize);
            if length > MAX_FRAME_BYTES {
                return Err(Malformed(TooLarge(length).to_string()));
            }
            let missing = LENGTH_BYTES + length - self.partial.len();
            if missing == 0 {
                complete.push(Frame { bytes: std::mem::take(&mut self.partial), position: LENGTH_BYTES });
            } else if bytes.is_empty() {
                return Ok(());
            } else {
                let (wanted, rest) = bytes.split_at(missing.min(bytes.len()));
                self.partial.reserve(if self.partial.is_empty() { USUAL_BYTES } else { missing });
                self.partial.extend_from_slice(wanted);
                bytes = rest;
            }
        }
    }

    /// Whether a frame has begun and not ended.
    pub fn is_midway(&self) -> bool {
        !self.partial.is_empty()
    }
}

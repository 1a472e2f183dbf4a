//! Undoing `jlink --compress`: zlib, and the sharing of constant-pool strings through the image's own table.

use std::io::Read;

use flate2::bufread::ZlibDecoder;

use crate::class::{pool, tag};

/// Starts each layer of compression.
const MAGIC: [u8; 4] = 0xcafe_fafa_u32.to_ne_bytes();
/// After the magic number: the lengths of the compressed and of the plain bytes.
const LENGTHS: usize = 2 * size_of::<u64>();
/// After the decompressor's name: its configuration, and whether this is the last layer.
const TRAILER: usize = size_of::<u32>() + 1;
/// `jlink` applies each decompressor's counterpart at most once. A zlib stream can inflate to itself for ever.
const MAX_LAYERS: usize = 2;
/// An inner layer is less than twice as long as the plain bytes, but for headers that fit in this.
const LAYER_SLACK: usize = 64;

/// A class's magic number and version.
const CLASS_HEADER: usize = 8;
/// The tags that stand in for Utf8 constants.
const SHARED_STRING: u8 = 23;
const SHARED_DESCRIPTOR: u8 = 25;

/// Finds the string at an offset in the image's table.
type Strings<'s, 'a> = &'s dyn Fn(usize) -> Option<&'a [u8]>;

/// Removes every layer of compression, which leaves `length` bytes; `None` if one is corrupt or unknown.
pub fn decompress(mut bytes: Vec<u8>, length: usize, strings: Strings<'_, '_>) -> Option<Vec<u8>> {
    let limit = 2 * i32::try_from(length).ok()? as usize + LAYER_SLACK;
    for _ in 0..MAX_LAYERS {
        let Some(layer) = bytes.strip_prefix(&MAGIC) else { break };
        let (&name, rest) = layer.get(LENGTHS..)?.split_first_chunk()?;
        let payload = rest.get(TRAILER..)?;
        bytes = match strings(u32::from_ne_bytes(name) as usize)? {
            b"zip" => {
                let mut inflated = Vec::new();
                ZlibDecoder::new(payload).take(limit as u64).read_to_end(&mut inflated).ok()?;
                inflated
            }
            b"compact-cp" => unshare_strings(payload, limit, strings)?,
            _ => return None,
        };
    }
    (bytes.len() == length).then_some(bytes)
}

/// The number whose leading bits are `high` and whose remaining bytes are `low`.
pub fn big_endian(high: u8, low: &[u8]) -> usize {
    low.iter().fold(high.into(), |value, &byte| value << u8::BITS | usize::from(byte))
}

fn unshare_strings(mut input: &[u8], limit: usize, strings: Strings<'_, '_>) -> Option<Vec<u8>> {
    let mut class = input.split_off(..CLASS_HEADER + size_of::<u16>())?.to_vec();
    let count = big_endian(0, &class[CLASS_HEADER..]);
    let mut index = 1;
    while index < count {
        (class.len() <= limit).then_some(())?;
        let entry_tag = *input.split_off_first()?;
        if let SHARED_STRING | SHARED_DESCRIPTOR = entry_tag {
            let shared = strings(take_number(&mut input)?)?;
            let text = if entry_tag == SHARED_STRING {
                shared.to_vec()
            } else {
                fill_descriptor(shared, &mut input, strings)?
            };
            class.push(tag::UTF8);
            class.extend(u16::try_from(text.len()).ok()?.to_be_bytes());
            class.extend(text);
        } else {
            let length = pool::payload_length(entry_tag, input)?;
            class.push(entry_tag);
            class.extend(input.split_off(..length)?);
        }
        index += tag::slots(entry_tag);
    }
    class.extend(input);
    Some(class)
}

/// Puts a package and a simple name after each `L` of `outline`.
fn fill_descriptor(outline: &[u8], input: &mut &[u8], strings: Strings<'_, '_>) -> Option<Vec<u8>> {
    let length = take_number(input)?;
    let mut names = input.split_off(..length)?;
    let mut text = Vec::new();
    for &byte in outline {
        text.push(byte);
        if byte == b'L' {
            u16::try_from(text.len()).ok()?;
            let package = strings(take_number(&mut names)?)?;
            text.extend(package);
            text.extend((!package.is_empty()).then_some(b'/'));
            text.extend(strings(take_number(&mut names)?)?);
        }
    }
    Some(text)
}

/// A number of four bytes, or fewer if its first is `1LLxxxxx`, where `LL` is its length.
fn take_number(input: &mut &[u8]) -> Option<usize> {
    const SHORT: u8 = 0x80;
    const VALUE_BITS: u32 = 5;
    let first = *input.split_off_first()?;
    let (high, length) = match first.checked_sub(SHORT) {
        Some(bits) => (bits % (1 << VALUE_BITS), usize::from(bits >> VALUE_BITS)),
        None => (first, size_of::<u32>()),
    };
    Some(big_endian(high, input.split_off(..length.checked_sub(1)?)?))
}

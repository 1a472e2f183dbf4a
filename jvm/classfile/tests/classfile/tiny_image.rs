//! Jimages of one resource, small enough to damage. The fuzzers share them.

use std::io::Write;

use flate2::Compression;
use flate2::write::ZlibEncoder;

const STRINGS: [&str; 10] = ["", "m", "p", "T", "class", "packages", "zip", "compact-cp", "(L;)V", "Code"];

fn string(text: &str) -> u8 {
    STRINGS.iter().take_while(|known| **known != text).map(|known| known.len() as u8 + 1).sum()
}

fn words(numbers: &[u32]) -> Vec<u8> {
    numbers.iter().flat_map(|number| number.to_ne_bytes()).collect()
}

/// `name` is the module, parent, base and extension. `stored` is compressed unless it has `length` bytes.
fn image(name: [&str; 4], stored: &[u8], length: u64) -> Vec<u8> {
    const EIGHT_BYTES: u8 = 7;
    let compressed_length = if stored.len() as u64 == length { 0 } else { stored.len() as u64 };
    let attributes = name.map(|part| string(part).into()).into_iter().chain([0, compressed_length, length]);
    let mut location = Vec::new();
    for (number, value) in (1..).zip(attributes) {
        location.extend([number << 3 | EIGHT_BYTES].into_iter().chain(u64::to_be_bytes(value)));
    }
    location.push(0);
    let strings = STRINGS.join("\0") + "\0";
    let header = words(&[0xcafe_dada, 0x0001_0000, 0, 1, 1, location.len() as u32, strings.len() as u32]);
    [&header, &words(&[!0, 0]), &location, strings.as_bytes(), stored].concat()
}

/// An image whose module `m` has `p/T.class`, which is said to have `length` bytes.
pub fn class_image(stored: &[u8], length: u64) -> Vec<u8> {
    image(["m", "p", "T", "class"], stored, length)
}

fn layer(decompressor: &str, payload: &[u8], length: usize) -> Vec<u8> {
    let lengths = [payload.len(), length].map(usize::to_ne_bytes).concat();
    [&words(&[0xcafe_fafa]), &lengths, &words(&[string(decompressor).into(), 0]), &[1][..], payload].concat()
}

/// `plain` under one more layer of compression.
pub fn zipped(plain: &[u8]) -> Vec<u8> {
    let mut encoder = ZlibEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(plain).unwrap();
    layer("zip", &encoder.finish().unwrap(), plain.len())
}

/// The start of a class file, with two constants.
pub const CLASS: &[u8] = b"\xca\xfe\xba\xbe\0\0\0\x34\0\x03\x01\0\x04Code\x01\0\x08(Lp/T;)V";

/// [`CLASS`] in each form of compression, and last an image that says that package `p` is in module `m`.
pub fn samples() -> [Vec<u8>; 5] {
    const ONE_BYTE: u8 = 0xa0;
    const TWO_BYTES: u8 = 0xc0;
    let [code, outline, package, name] = ["Code", "(L;)V", "p", "T"].map(|text| [TWO_BYTES, string(text)]);
    let constants = [&CLASS[..10], &[23], &code, &[25], &outline, &[ONE_BYTE | 4], &package, &name].concat();
    let shared = layer("compact-cp", &constants, CLASS.len());
    let holding = |stored: &[u8]| class_image(stored, CLASS.len() as u64);
    let packages = image(["packages", "", "p", ""], &words(&[0, string("m").into()]), 8);
    [holding(CLASS), holding(&zipped(CLASS)), holding(&shared), holding(&zipped(&shared)), packages]
}

//! Writing a pack.

use rustc_hash::FxHashMap;

use super::cold::cold_constants;
use super::{HEADER_BYTES, Notes, append_counted, replace_code, usage};
use crate::class::file::ClassFile;

/// Constants and `Code` bodies, each stored once.
#[derive(Default)]
struct Pieces<'a> {
    bytes: Vec<u8>,
    offsets: FxHashMap<&'a [u8], usize>,
}

impl<'a> Pieces<'a> {
    fn place(&mut self, piece: &'a [u8]) -> usize {
        *self.offsets.entry(piece).or_insert_with(|| {
            self.bytes.extend(piece);
            self.bytes.len() - piece.len()
        })
    }

    fn place_hot(&mut self, file: &'a ClassFile<'_>, usage: &[u8]) {
        let (pool, is_cold) = (file.pool(), cold_constants(file, usage));
        let constants = (0..pool.len()).filter(|&index| !is_cold[index]).filter_map(|index| pool.entry(index as u16));
        let used = file.methods.iter().zip(usage).filter(|&(_, &usage)| usage != usage::UNUSED);
        let bodies = used.filter_map(|(method, _)| method.attributes.find(pool, b"Code"));
        for piece in constants.chain(bodies.map(|body| with_length(file, body))) {
            self.place(piece);
        }
    }
}

/// The body of an attribute of `file`, with the length before it.
fn with_length<'a>(file: &ClassFile<'a>, body: &[u8]) -> &'a [u8] {
    let start = body.as_ptr().addr() - file.bytes.as_ptr().addr();
    &file.bytes[start - size_of::<u32>()..start + body.len()]
}

/// The record of a class. `locate` says how far from its start a piece is.
fn record<'a>(file: &'a ClassFile<'_>, notes: &Notes<'_>, mut locate: impl FnMut(&'a [u8]) -> u32) -> Vec<u8> {
    let pool = file.pool();
    let offsets: Vec<u32> = (0..pool.len()).map(|index| pool.entry(index as u16).map_or(0, &mut locate)).collect();
    let mut record = file.bytes[..HEADER_BYTES].to_vec();
    append_counted(&mut record, bytemuck::cast_slice(&offsets));
    record.extend(notes.key.0);
    record.extend((file.bytes.len() as u32).to_be_bytes());
    record.extend((pool.resolvable_len() as u16).to_be_bytes());
    record.push(notes.idle_packs);
    append_counted(&mut record, &replace_code(file, |body| locate(with_length(file, body)).to_be_bytes()));
    append_counted(&mut record, notes.usage);
    append_counted(&mut record, notes.facts);
    record.resize(record.len().next_multiple_of(align_of::<u32>()), 0);
    record
}

/// Packs classes that are trusted or have passed [`crate::check_format`]. Those that come first lie closest together.
pub fn write_pack(classes: &[(ClassFile<'_>, Notes<'_>)]) -> Vec<u8> {
    let (mut pieces, mut index) = (Pieces::default(), Vec::new());
    let mut records_end = size_of::<u32>() + classes.len() * size_of::<[u32; 2]>();
    for (file, notes) in classes {
        pieces.place_hot(file, notes.usage);
        index.push([notes.key.prefix(), records_end as u32]);
        records_end += record(file, notes, |_| 0).len();
    }
    index.sort_unstable();
    let mut pack = Vec::new();
    append_counted(&mut pack, bytemuck::cast_slice(&index));
    for (file, notes) in classes {
        let distance = records_end - pack.len();
        pack.extend(record(file, notes, |piece| (distance + pieces.place(piece)) as u32));
    }
    pack.extend(pieces.bytes);
    pack
}

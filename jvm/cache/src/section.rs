//! All that reads a boot image or a pack before its bytes can be trusted.
//!
//! A section is the lengths of its parts, one checksum of those lengths and the parts, and from the next page on the
//! parts themselves. That finds what a disk or a crash does to a file. It is no defence against the file's owner.

use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;

use crc32fast::Hasher;

/// The parts start at a multiple of this, so that they can be mapped.
const PAGE_BYTES: u64 = 4 << 10;
/// A piece is checksummed while the processor still caches it. And the kernel caches a file in pieces as large as its
/// writes, of which a fault makes a whole one resident.
const PIECE_BYTES: usize = 64 << 10;

/// The error for a file that is not as it was written.
pub fn damaged() -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, "the file is damaged")
}

/// The head of a section of `PARTS` parts, which is not yet checked.
#[derive(Debug)]
pub struct Section<const PARTS: usize> {
    lengths: [[u8; 4]; PARTS],
    checksum: [u8; 4],
    start: u64,
}

impl<const PARTS: usize> Section<PARTS> {
    /// Writes a section at the position of `file`.
    pub fn write(file: &mut (impl Write + Seek), parts: [&[u8]; PARTS]) -> io::Result<()> {
        let mut lengths = [[0; 4]; PARTS];
        for (length, part) in lengths.iter_mut().zip(parts) {
            *length = u32::try_from(part.len()).map_err(io::Error::other)?.to_ne_bytes();
        }
        let mut checksum = start_checksum(&lengths);
        parts.iter().for_each(|part| checksum.update(part));
        file.write_all(&[lengths.as_flattened(), &checksum.finalize().to_ne_bytes()].concat())?;
        seek_page(file)?;
        parts.iter().flat_map(|part| part.chunks(PIECE_BYTES)).try_for_each(|piece| file.write_all(piece))
    }

    /// Reads the head at the position of `file`, and moves to the first part.
    pub fn open(file: &mut (impl Read + Seek)) -> io::Result<Self> {
        let (mut lengths, mut checksum) = ([[0; 4]; PARTS], [0; 4]);
        file.read_exact(lengths.as_flattened_mut())?;
        file.read_exact(&mut checksum)?;
        Ok(Self { lengths, checksum, start: seek_page(file)? })
    }

    /// The lengths that the head claims.
    pub fn lengths(&self) -> [usize; PARTS] {
        self.lengths.map(|length| u32::from_ne_bytes(length) as usize)
    }

    /// Reads each part into the start of its room. After an error, that may hold anything.
    pub fn read_into(&self, file: &mut impl Read, rooms: [&mut [u8]; PARTS]) -> io::Result<()> {
        let mut checksum = start_checksum(&self.lengths);
        for (room, length) in rooms.into_iter().zip(self.lengths()) {
            for piece in room.get_mut(..length).ok_or_else(damaged)?.chunks_mut(PIECE_BYTES) {
                file.read_exact(piece)?;
                checksum.update(piece);
            }
        }
        self.confirm(checksum)
    }

    /// Moves past the parts, unchecked.
    pub fn skip(&self, file: &mut impl Seek) -> io::Result<()> {
        file.seek(SeekFrom::Start(self.start + self.lengths().iter().sum::<usize>() as u64)).map(drop)
    }

    /// Reads past the parts without keeping them, and gives their place in the file.
    pub fn check(&self, file: &mut impl Read) -> io::Result<Range<u64>> {
        let total: usize = self.lengths().iter().sum();
        let (mut checksum, mut buffer) = (start_checksum(&self.lengths), vec![0; PIECE_BYTES]);
        for done in (0..total).step_by(PIECE_BYTES) {
            let piece = &mut buffer[..PIECE_BYTES.min(total - done)];
            file.read_exact(piece)?;
            checksum.update(piece);
        }
        self.confirm(checksum).map(|()| self.start..self.start + total as u64)
    }

    fn confirm(&self, checksum: Hasher) -> io::Result<()> {
        if checksum.finalize().to_ne_bytes() == self.checksum { Ok(()) } else { Err(damaged()) }
    }
}

/// As the lengths count, a head of zeros is no empty section, and bytes cannot pass from one part to the next.
fn start_checksum(lengths: &[[u8; 4]]) -> Hasher {
    let mut checksum = Hasher::new();
    checksum.update(lengths.as_flattened());
    checksum
}

fn seek_page(file: &mut impl Seek) -> io::Result<u64> {
    let position = file.stream_position()?;
    file.seek(SeekFrom::Start(position.next_multiple_of(PAGE_BYTES)))
}

#[cfg(test)]
mod tests {
    use std::io::Cursor;

    use super::*;

    const PARTS: [&[u8]; 2] = [b"first", b"and second"];
    const HEAD_BYTES: usize = 12;

    fn written() -> Vec<u8> {
        let mut file = Cursor::new(Vec::new());
        Section::write(&mut file, PARTS).unwrap();
        file.into_inner()
    }

    /// The parts, if both ways of reading take the file. They must agree.
    fn read(bytes: &[u8]) -> Option<[Vec<u8>; 2]> {
        let (mut file, mut rooms) = (Cursor::new(bytes), [[0; 16]; 2]);
        let section = Section::<2>::open(&mut file).ok()?;
        let is_sound = section.check(&mut file.clone()).is_ok();
        assert_eq!(section.read_into(&mut file, rooms.each_mut().map(|room| &mut room[..])).is_ok(), is_sound);
        is_sound.then(|| [0, 1].map(|part| rooms[part][..section.lengths()[part]].to_vec()))
    }

    #[test]
    fn every_bit_but_the_padding_is_checked() {
        for (position, bit) in (0..written().len()).flat_map(|position| (0..8).map(move |bit| (position, bit))) {
            let mut bytes = written();
            bytes[position] ^= 1 << bit;
            let is_padding = (HEAD_BYTES..PAGE_BYTES as usize).contains(&position);
            assert_eq!(read(&bytes), is_padding.then(|| PARTS.map(<[u8]>::to_vec)), "byte {position}");
        }
    }

    #[test]
    fn a_file_that_is_cut_short_or_all_zeros_is_refused() {
        let bytes = written();
        assert!((0..bytes.len()).all(|length| read(&bytes[..length]).is_none()));
        assert_eq!(read(&vec![0; bytes.len()]), None);
    }
}

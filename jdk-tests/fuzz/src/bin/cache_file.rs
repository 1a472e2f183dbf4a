//! A file in the shape of a boot image, damaged as the input says. Whatever is accepted is what was written.
//!
//! The input chooses places but no bytes, or else the fuzzer would learn to forge the checksum.
#![no_main]

use std::io::Cursor;

use jvm_cache::Section;
use libfuzzer_sys::arbitrary::{Result, Unstructured};

/// Enough for a part to take several reads.
const MOST_PART_BYTES: usize = 140_000;
const MOST_KEY_BYTES: usize = 5000;

/// Reads a pack's section and then a snapshot's, and gives the parts of those that pass.
fn read(bytes: &[u8], key_length: usize) -> Vec<Vec<u8>> {
    let mut file = Cursor::new(bytes);
    file.set_position(key_length as u64);
    let Ok(pack) = Section::<1>::open(&mut file).and_then(|section| section.check(&mut file)) else { return vec![] };
    let mut parts = vec![bytes.get(pack.start as usize..pack.end as usize).unwrap_or_default().to_vec()];
    let Ok(snapshot) = Section::<3>::open(&mut file) else { return parts };
    let mut rooms = snapshot.lengths().map(|length| vec![0; length.min(MOST_PART_BYTES)]);
    if snapshot.read_into(&mut file, rooms.each_mut().map(Vec::as_mut_slice)).is_ok() {
        parts.extend(rooms);
    }
    parts
}

/// `heads` are where the sections start, near which damage matters most.
fn damage(bytes: &mut Vec<u8>, heads: [usize; 2], input: &mut Unstructured) -> Result<()> {
    let near_head = input.choose(&heads)? + input.int_in_range(0..=16)?;
    let start = if input.arbitrary()? { near_head.min(bytes.len()) } else { input.int_in_range(0..=bytes.len())? };
    let most = if input.arbitrary()? { 8 } else { bytes.len() };
    let range = start..bytes.len().min(start + input.int_in_range(1..=most.max(1))?);
    match input.int_in_range(0..=6)? {
        0 => {
            let bit = 1 << input.int_in_range(0..=7)?;
            bytes[range].iter_mut().take(1).for_each(|byte| *byte ^= bit);
        }
        1 => bytes[range].fill(0),
        2 => bytes[range].fill(u8::MAX),
        3 => bytes[range].iter_mut().for_each(|byte| *byte = !*byte),
        4 => bytes.truncate(start),
        5 => drop(bytes.drain(range)),
        _ => {
            let to = input.int_in_range(0..=bytes.len() - range.len())?;
            bytes.copy_within(range, to);
        }
    }
    Ok(())
}

fn write_damage_and_read(mut input: Unstructured) -> Result<()> {
    let (key_length, mut parts) = (input.int_in_range(0..=MOST_KEY_BYTES)?, Vec::new());
    for seed in 0..4 {
        let mut part = vec![0; input.int_in_range(0..=MOST_PART_BYTES)? >> input.int_in_range(0..=17)?];
        fastrand::Rng::with_seed(seed).fill(&mut part);
        parts.push(part);
    }
    let mut file = Cursor::new(Vec::new());
    file.set_position(key_length as u64);
    Section::write(&mut file, [&parts[0]]).unwrap();
    let heads = [key_length, file.position() as usize];
    Section::write(&mut file, [&parts[1], &parts[2], &parts[3]]).unwrap();
    let mut bytes = file.into_inner();
    assert!(read(&bytes, key_length) == parts);
    while !input.is_empty() {
        damage(&mut bytes, heads, &mut input)?;
        assert!(parts.starts_with(&read(&bytes, key_length)));
    }
    Ok(())
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let _the_input_ran_out = write_damage_and_read(Unstructured::new(input));
});

//! Every row of the table, as an independent decoder reads it.

use iced_x86::{CpuidFeature, Decoder, DecoderOptions};

use crate::table::{Filling, Finite, Hole, Op, State};

/// Checks that `bytes` are whole instructions of any x86-64 processor. Returns their displacements' and
/// immediates' places and sizes.
fn constants(bytes: &[u8], start: usize, op: Op) -> Vec<(usize, usize)> {
    use CpuidFeature::{CMOV, INTEL186, INTEL386, INTEL8086, SSE, SSE2, X64};
    let (mut decoder, mut places) = (Decoder::with_ip(64, bytes, start as u64, DecoderOptions::NONE), Vec::new());
    while decoder.can_decode() {
        let instruction = decoder.decode();
        assert!(!instruction.is_invalid(), "{op:?}: {bytes:x?}");
        let is_basic = |feature| [INTEL8086, INTEL186, INTEL386, X64, CMOV, SSE, SSE2].contains(feature);
        assert!(instruction.cpuid_features().iter().all(is_basic), "{op:?}: {instruction}");
        assert!(!instruction.is_ip_rel_memory_operand(), "{op:?}: {instruction}");
        let (at, offsets) = (instruction.ip() as usize, decoder.get_constant_offsets(&instruction));
        places.push((at + offsets.displacement_offset(), offsets.displacement_size()));
        places.push((at + offsets.immediate_offset(), offsets.immediate_size()));
    }
    places
}

#[test]
fn every_row_decodes_and_has_its_holes_in_constants() {
    for op in Op::all() {
        let rows: Vec<_> = State::ALL.iter().filter_map(|&state| op.row(state)).collect();
        assert!(rows.is_empty() || rows.len() == State::ALL.len(), "{op:?} lacks a state");
        for row in rows {
            let (hot, cold) = row.parts();
            let places = [constants(hot, 0, op), constants(cold, hot.len(), op)].concat();
            for &Hole(offset, filling) in row.hole_list() {
                let size = match filling {
                    Filling::Byte(_) => 1,
                    Filling::Wide(_) => 8,
                    _ => 4,
                };
                assert!(places.contains(&(offset.into(), size)), "{op:?} has {filling:?} at {offset}");
            }
        }
    }
}

//! Real files of the cache, damaged at random as a disk or a crash might.

use std::fs;

use fastrand::Rng;

use crate::site::{Site, output};

const PROBE: &str = r#"public class Probe {
    public static void main(String[] args) {
        System.out.println(new java.text.SimpleDateFormat("yyyy").format(new java.util.Date(1L << 40)));
    }
}"#;
const ROUNDS: u64 = 12;
const BLOCK_BYTES: usize = 4096;

fn damage(bytes: &mut Vec<u8>, random: &mut Rng) {
    // Half of the time it hits the key or the first lengths, which come before the padding.
    let head_bytes = bytes[..BLOCK_BYTES].iter().rposition(|&byte| byte != 0).unwrap() + 1;
    let end = if random.bool() { head_bytes } else { bytes.len() };
    let (position, other) = (random.usize(..end), random.usize(..bytes.len() - BLOCK_BYTES));
    let block = position..bytes.len().min(position + BLOCK_BYTES);
    match random.u8(..4) {
        0 => bytes[position] ^= 1 << random.u8(..8),
        1 => bytes[block].fill(0),
        2 => bytes.copy_within(other..other + block.len(), position),
        _ => bytes.truncate(position),
    }
}

#[test]
fn no_damage_changes_a_result() {
    let site = Site::new(PROBE);
    let files = [site.first("pack", &[]), site.cached("image").remove(0)];
    let sound = files.each_ref().map(|file| fs::read(file).unwrap());
    for seed in 0..ROUNDS {
        let mut random = Rng::with_seed(seed);
        for (file, mut bytes) in files.iter().zip(sound.clone()) {
            damage(&mut bytes, &mut random);
            fs::write(file, bytes).unwrap();
        }
        assert_eq!(output(&mut site.command(&[])), "2004\n", "seed {seed}");
        site.cached("pack");
    }
}

#[test]
fn an_image_that_is_cut_off_after_its_key_is_made_again() {
    let site = Site::new(PROBE);
    let image = site.first("image", &[]);
    let (bytes, key_end) = (fs::read(&image).unwrap(), b"false]\n");
    let key_length = bytes.windows(key_end.len()).position(|window| window == key_end).unwrap() + key_end.len();
    fs::write(&image, &bytes[..key_length]).unwrap();
    for expected in [0, 0, 1] {
        assert_eq!(site.figures(&[])["boot"]["restored"], expected);
        site.cached("image");
    }
}

//! Well-formed classes whose code, handlers and stack maps change.
#![no_main]

use fuzz::mutate::Class;
use fuzz::{uses::use_everything, with_library};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if with_library(|library| library.link(bytes)).is_ok() {
        use_everything(bytes);
    }
});

libfuzzer_sys::fuzz_mutator!(|buffer: &mut [u8], length: usize, limit: usize, seed: u32| {
    let mutant =
        Class::read(&buffer[..length]).and_then(|class| class.mutant(&mut fastrand::Rng::with_seed(seed.into())));
    let Some(mutant) = mutant.filter(|mutant| mutant.len() <= limit) else {
        return libfuzzer_sys::fuzzer_mutate(buffer, length, limit);
    };
    buffer[..mutant.len()].copy_from_slice(&mutant);
    mutant.len()
});

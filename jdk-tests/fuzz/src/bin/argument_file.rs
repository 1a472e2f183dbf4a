//! Any bytes as an `@file`, and as a variable of options. The words come back when they are quoted.
#![no_main]

#[path = "../../../../shujit/launcher/src/command_line/words.rs"]
mod words;

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

fn quoted(word: &OsString) -> Vec<u8> {
    let escaped = word.as_bytes().iter().flat_map(|&byte| match byte {
        b'\n' => b"\\n".to_vec(),
        b'\r' => b"\\r".to_vec(),
        b'"' | b'\\' => vec![b'\\', byte],
        _ => vec![byte],
    });
    [b'"'].into_iter().chain(escaped).chain(*b"\" ").collect()
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(words) = words::split_quoted(OsStr::from_bytes(bytes)) {
        assert!(words.iter().map(|word| word.len()).sum::<usize>() <= bytes.len());
    }
    if let Ok(words) = words::split_argument_file(bytes) {
        let file: Vec<u8> = words.iter().flat_map(quoted).collect();
        assert_eq!(words::split_argument_file(&file).unwrap(), words);
    }
});

//! Splits argument files and environment variables into words, by the rules of the `java` manual page.

use std::ffi::{OsStr, OsString};
use std::iter::Peekable;
use std::os::unix::ffi::{OsStrExt, OsStringExt};

use anyhow::{Result, bail};

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();
const VERTICAL_TAB: u8 = 0x0b;
const FORM_FEED: u8 = 0x0c;

/// Splits a variable such as `JAVA_TOOL_OPTIONS`: quotes group, and nothing escapes.
pub fn split_quoted(text: &OsStr) -> Result<Vec<OsString>> {
    let mut bytes = text.as_bytes().iter().copied().peekable();
    let mut words = Vec::new();
    let is_space = |byte: &u8| byte.is_ascii_whitespace() || *byte == VERTICAL_TAB;
    while skip_while(&mut bytes, is_space) {
        let mut word = Vec::new();
        let mut open_quote = None;
        while let Some(byte) = bytes.next_if(|byte| open_quote.is_some() || !is_space(byte)) {
            match (open_quote, byte) {
                (None, b'"' | b'\'') => open_quote = Some(byte),
                (Some(quote), _) if quote == byte => open_quote = None,
                _ => word.push(byte),
            }
        }
        if open_quote.is_some() {
            bail!("unmatched quote");
        }
        words.push(OsString::from_vec(word));
    }
    Ok(words)
}

/// Splits an `@file`: `#` starts a comment, quotes group, and a backslash escapes inside quotes only.
pub fn split_argument_file(contents: &[u8]) -> Result<Vec<OsString>> {
    if contents.contains(&0) {
        bail!("it holds NUL bytes; if it is UTF-16, save it as UTF-8");
    }
    let mut bytes = contents.strip_prefix(BYTE_ORDER_MARK).unwrap_or(contents).iter().copied().peekable();
    let mut words = Vec::new();
    while skip_while(&mut bytes, u8::is_ascii_whitespace) {
        let mut word = Vec::new();
        while let Some(byte) = bytes.next_if(|&byte| !byte.is_ascii_whitespace() && byte != b'#') {
            match byte {
                b'"' | b'\'' => read_quoted(&mut bytes, byte, &mut word),
                _ => word.push(byte),
            }
        }
        // As with `java`, a comment that touches a word takes the word with it.
        if bytes.peek() == Some(&b'#') {
            skip_while(&mut bytes, |byte| !ends_line(byte));
        } else {
            words.push(OsString::from_vec(word));
        }
    }
    Ok(words)
}

/// Reads up to the closing quote. The end of the line closes it too, unless a backslash continues the line.
fn read_quoted(bytes: &mut Peekable<impl Iterator<Item = u8>>, quote: u8, word: &mut Vec<u8>) {
    while let Some(byte) = bytes.next_if(|byte| !ends_line(byte)).filter(|&byte| byte != quote) {
        if byte != b'\\' {
            word.push(byte);
            continue;
        }
        match bytes.next() {
            Some(b'\n' | b'\r') => _ = skip_while(bytes, u8::is_ascii_whitespace),
            Some(b'n') => word.push(b'\n'),
            Some(b'r') => word.push(b'\r'),
            Some(b't') => word.push(b'\t'),
            Some(b'f') => word.push(FORM_FEED),
            other => word.extend(other),
        }
    }
}

/// Skips the bytes that pass `test`, and tells whether any are left.
fn skip_while(bytes: &mut Peekable<impl Iterator<Item = u8>>, test: impl Fn(&u8) -> bool) -> bool {
    while bytes.next_if(&test).is_some() {}
    bytes.peek().is_some()
}

fn ends_line(byte: &u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}

//! A jar's `META-INF/MANIFEST.MF`, as the JAR File Specification defines it.

use std::io;

use super::corrupt;

/// The main section of a manifest, and a summary of the others.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Manifest {
    main: Vec<(String, String)>,
    has_entry_sections: bool,
    seals_an_entry: bool,
}

impl Manifest {
    /// Parses a manifest with any line endings. Like the JDK, it ignores a last line that has none.
    pub fn parse(text: &[u8]) -> io::Result<Manifest> {
        let mut manifest = Manifest::default();
        let mut in_main = true;
        for line in joined_lines(text) {
            if line.is_empty() {
                in_main = false;
                continue;
            }
            let line = String::from_utf8_lossy(&line);
            let header = line.split_once(": ").filter(|(name, _)| is_header_name(name));
            let (name, value) = header.ok_or_else(|| corrupt("invalid header field in manifest"))?;
            if in_main {
                manifest.main.push((name.to_owned(), value.to_owned()));
            } else {
                manifest.has_entry_sections = true;
                manifest.seals_an_entry |= name.eq_ignore_ascii_case("Sealed") && is_true(value);
            }
        }
        Ok(manifest)
    }

    /// The main attribute called `name`, in any case. The last of several wins.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.main_attributes().rfind(|(known, _)| known.eq_ignore_ascii_case(name)).map(|(_, value)| value)
    }

    /// The name and value of each main attribute.
    pub fn main_attributes(&self) -> impl DoubleEndedIterator<Item = (&str, &str)> {
        self.main.iter().map(|(name, value)| (name.as_str(), value.as_str()))
    }

    /// Whether single entries or packages have attributes of their own.
    pub fn has_entry_sections(&self) -> bool {
        self.has_entry_sections
    }

    /// Whether the jar, or any package in it, is sealed.
    pub fn is_sealed(&self) -> bool {
        self.seals_an_entry || self.get("Sealed").is_some_and(is_true)
    }

    /// Whether entries under `META-INF/versions` override others.
    pub fn is_multi_release(&self) -> bool {
        self.get("Multi-Release").is_some_and(is_true)
    }
}

fn is_true(value: &str) -> bool {
    value.eq_ignore_ascii_case("true")
}

fn is_header_name(name: &str) -> bool {
    !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_'))
}

/// Each line with its continuations, which may split a character and so are joined as bytes.
fn joined_lines(mut text: &[u8]) -> impl Iterator<Item = Vec<u8>> {
    std::iter::from_fn(move || {
        let mut line = take_line(&mut text)?.to_vec();
        while !line.is_empty() && text.starts_with(b" ") {
            line.extend(&take_line(&mut text)?[1..]);
        }
        Some(line)
    })
}

fn take_line<'a>(text: &mut &'a [u8]) -> Option<&'a [u8]> {
    let (line, rest) = text.split_at(memchr::memchr2(b'\r', b'\n', text)?);
    *text = rest.strip_prefix(b"\r\n").unwrap_or(&rest[1..]);
    Some(line)
}

//! Jimages, jars and manifests.

use std::io::{Cursor, Write};
use std::{fs, io};

use jvm_classfile::{JImage, Jar, Manifest};
use jvm_home::run_tool;
use tempfile::{NamedTempFile, TempDir};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use crate::stock::{IMAGE, JDK};
use crate::tiny_image::{self, CLASS, class_image, zipped};

#[test]
fn the_image_finds_only_what_it_has() {
    assert_eq!(IMAGE.module_of_package("java/util"), Some(b"java.base".as_slice()));
    assert_eq!(IMAGE.module_of_package("java.util.logging"), Some(b"java.logging".as_slice()));
    assert_eq!(["java", "absent", ""].map(|package| IMAGE.module_of_package(package)), [None; 3]);
    assert!(IMAGE.find("java.logging", "java/lang/Object.class").is_none());
    assert!((0..1000).all(|number| IMAGE.find("java.base", format!("java/lang/Object{number}.class")).is_none()));
    assert_eq!(JImage::open(JDK.path().join("release")).err().unwrap().to_string(), "not a jimage");
}

#[test]
fn compressed_images_hold_the_same_classes() {
    const SHARED_STRINGS: &str = "--compress=1";
    const ZIP: &str = "--compress=2";
    if !JDK.path().join("jmods").exists() {
        return eprintln!("skipped: this JDK has no jmods for jlink to link");
    }
    for compression in [SHARED_STRINGS, ZIP] {
        let folder = TempDir::new().unwrap();
        let output = folder.path().join("image");
        let only_regex = format!("{compression}:filter=/java.base/java/util/regex/**");
        run_tool(JDK.tool("jlink").args(["--add-modules", "java.base", &only_regex, "--output"]).arg(&output)).unwrap();
        let image = JImage::open(output.join("lib/modules")).unwrap();
        let paths: Vec<_> = image.paths("java.base").filter(|path| path.starts_with(b"java/util/regex/")).collect();
        assert!(paths.len() > 10);
        for path in paths {
            let [compressed, plain] =
                [&image, &IMAGE].map(|image| image.read(&image.find("java.base", &path).unwrap()).unwrap());
            assert!(compressed == plain, "{compression}: {}", String::from_utf8_lossy(&path));
        }
    }
}

fn read_from_image(image: &[u8]) -> io::Result<Option<Vec<u8>>> {
    let file = NamedTempFile::new()?;
    fs::write(&file, image)?;
    let image = JImage::open(&file)?;
    image.module_of_package("p");
    image.find("m", "p/T.class").map(|resource| image.read(&resource)).transpose()
}

#[test]
fn a_damaged_image_never_gives_a_resource_of_another_length() {
    let [classes @ .., packages] = tiny_image::samples();
    assert!(classes.iter().all(|image| read_from_image(image).unwrap().unwrap() == CLASS));
    for good in classes.iter().chain([&packages]) {
        for position in 0..good.len() {
            let mut bytes = good.clone();
            bytes[position] ^= u8::MAX;
            assert!(read_from_image(&bytes).ok().flatten().is_none_or(|class| class.len() == CLASS.len()));
        }
    }
}

#[test]
fn an_image_is_not_inflated_without_end() {
    let refusal = |stored: &[u8], length| read_from_image(&class_image(stored, length)).unwrap_err().to_string();
    assert_eq!(refusal(CLASS, u64::MAX), "corrupt resource in jimage");
    assert_eq!(refusal(&zipped(&zipped(&zipped(CLASS))), CLASS.len() as u64), "corrupt resource in jimage");
    let whole = class_image(CLASS, CLASS.len() as u64);
    let error = read_from_image(&whole[..whole.len() - 1]).unwrap_err();
    assert_eq!(error.to_string(), "resource lies past the end of the jimage");
}

fn zip(options: SimpleFileOptions, entries: &[(&str, &[u8])]) -> Vec<u8> {
    let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, contents) in entries {
        writer.start_file(*name, options).unwrap();
        writer.write_all(contents).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

fn open(bytes: &[u8]) -> io::Result<Jar> {
    let file = NamedTempFile::new()?;
    fs::write(&file, bytes)?;
    Jar::open(&file)
}

#[test]
fn stored_deflated_zip64_and_prefixed_jars_are_read() {
    let contents = b"0123456789".repeat(10_000);
    let deflated = SimpleFileOptions::default();
    for options in [deflated, deflated.compression_method(CompressionMethod::Stored), deflated.large_file(true)] {
        for prefix in ["", "#!/bin/sh\nexec java -jar \"$0\"\n"] {
            let jar =
                open(&[prefix.as_bytes(), &zip(options, &[("a/Café.class", &contents), ("empty", b"")])].concat())
                    .unwrap();
            assert_eq!(jar.read("a/Café.class").unwrap().as_ref(), Some(&contents));
            assert_eq!(jar.read("empty").unwrap(), Some(Vec::new()));
            assert_eq!(
                (jar.read("absent").unwrap(), jar.manifest_text().unwrap(), jar.is_signed()),
                (None, None, false)
            );
        }
    }
}

#[test]
fn damaged_jars_give_errors() {
    let good = zip(SimpleFileOptions::default(), &[("entry", &[7; 100])]);
    assert!((0..good.len()).all(|length| open(&good[..length]).is_err()));
    let read_damaged = |position: usize| {
        let mut bytes = good.clone();
        bytes[position] ^= u8::MAX;
        open(&bytes)?.read("entry")
    };
    assert!((0..good.len()).filter(|&position| read_damaged(position).is_err()).count() > 20);
}

#[test]
fn a_jar_rewritten_while_open_gives_an_error() {
    let file = NamedTempFile::new().unwrap();
    fs::write(&file, zip(SimpleFileOptions::default(), &[("entry", b"contents")])).unwrap();
    let jar = Jar::open(&file).unwrap();
    fs::write(&file, b"").unwrap();
    assert!(jar.read("entry").is_err());
}

#[test]
fn metadata_is_found_in_any_case() {
    let entries: [(&str, &[u8]); 2] = [("meta-inf/manifest.mf", b"multi-release: TRUE\n"), ("META-INF/key.sf", b"")];
    let jar = open(&zip(SimpleFileOptions::default(), &entries)).unwrap();
    assert!(jar.is_signed() && Manifest::parse(&jar.manifest_text().unwrap().unwrap()).unwrap().is_multi_release());
}

#[test]
fn manifests_are_read_as_the_jdk_reads_them() {
    let manifest =
        Manifest::parse(b"Main-Class: first\rmain-class: Caf\xc3\r\n \xa9\nEmpty: \n\n\nName: a/\nSealed: true\n")
            .unwrap();
    assert_eq!(["Main-Class", "Empty", "Sealed"].map(|name| manifest.get(name)), [Some("Café"), Some(""), None]);
    assert!(manifest.has_entry_sections() && manifest.is_sealed());
    assert_eq!(Manifest::parse(b"Main-Class: Unterminated").unwrap(), Manifest::default());
    assert!(!Manifest::parse(b"Sealed: false\r\n\r\n").unwrap().has_entry_sections());
    assert!(Manifest::parse(b"Main-Class:Main\n").is_err());
}

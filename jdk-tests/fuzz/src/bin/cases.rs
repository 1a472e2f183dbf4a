//! Makes what the fuzzers start from, and classes for two JVMs to disagree about.
//!
//! Classes go to standard output, each after its length, as `Judge.java` and `Exercise.java` read them.

use std::io::{self, Write};
use std::path::Path;
use std::{env, fs};

use anyhow::{Context, Result, bail};
use fastrand::Rng;
use fuzz::library::with_version;
use fuzz::mutate::{Class, edit};
use fuzz::stock::IMAGE;
use fuzz::{tiny_image, with_library};
use jvm_classfile::{
    ClassFile, Code, SlotKinds, access, check_format, inline_subroutines, instructions, tag, verify, version,
};
// The instrumented code needs its call-backs.
use libfuzzer_sys as _;

const SEED_CLASSES: usize = 400;
const SEED_CLASS_BYTES: usize = 2500;
/// How many edits of each method are tried between one mutant and the next.
const ATTEMPTS: usize = 24;
/// How many mutants descend from each other before the walk starts again.
const GENERATIONS: u64 = 8;
/// Code without stack maps survives many more edits. Only the oldest gets subroutines, which HotSpot often refuses.
const VERSIONS: [u16; 4] = [version::JAVA_1_4, version::JAVA_5, version::JAVA_5, version::JAVA_8];

fn main() -> Result<()> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    match &arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["classes", folder] => write_seeds(folder.as_ref(), library_classes()),
        ["images", folder] => write_seeds(folder.as_ref(), tiny_image::samples()),
        ["neighbours", files @ ..] => files.iter().try_for_each(|file| print_neighbours(&fs::read(file)?)),
        ["mutants", subject, first, count] => print_mutants(&fs::read(subject)?, first.parse()?, count.parse()?),
        _ => bail!("usage: cases classes FOLDER | images FOLDER | neighbours FILE... | mutants CLASS FIRST COUNT"),
    }
}

fn write_seeds(folder: &Path, seeds: impl IntoIterator<Item = Vec<u8>>) -> Result<()> {
    seeds.into_iter().enumerate().try_for_each(|(number, seed)| Ok(fs::write(folder.join(number.to_string()), seed)?))
}

/// Small classes of the JDK, moved to packages that any loader may define.
fn library_classes() -> impl Iterator<Item = Vec<u8>> {
    let paths = IMAGE.paths("java.base").filter(|path| path.starts_with(b"java/") && path.ends_with(b".class"));
    let resources = paths.filter_map(|path| IMAGE.find("java.base", path));
    resources.filter(|resource| resource.len() < SEED_CLASS_BYTES).take(SEED_CLASSES).map(|resource| {
        let mut bytes = IMAGE.read(&resource).unwrap();
        let name = ClassFile::parse(&bytes).unwrap().name().as_ptr().addr() - bytes.as_ptr().addr();
        bytes[name] = b'l';
        bytes
    })
}

fn print_class(bytes: &[u8]) -> Result<()> {
    Ok(io::stdout().write_all(&[&(bytes.len() as u32).to_be_bytes(), bytes].concat())?)
}

/// Prints a member of a corpus, and a mutant of it.
fn print_neighbours(bytes: &[u8]) -> Result<()> {
    print_class(bytes)?;
    let mutant = Class::read(bytes).and_then(|class| class.mutant(&mut Rng::with_seed(bytes.len() as u64)));
    mutant.map_or(Ok(()), |mutant| print_class(&mutant))
}

/// Prints metered classes that verify, in which each method has been edited again and again.
fn print_mutants(subject: &[u8], first: u64, count: u64) -> Result<()> {
    let mut bytes = Vec::new();
    for number in first..first + count {
        let mut random = Rng::with_seed(number);
        if number == first || number % GENERATIONS == 0 {
            bytes = with_version(subject, random.choice(VERSIONS).unwrap());
        }
        bytes = descendant(&Class::read(&bytes).context("the class is ill formed")?, &mut random);
        print_class(&metered(&Class::read(&bytes).unwrap()).context("the class does not call `burn`")?)?;
    }
    Ok(())
}

fn descendant(class: &Class<'_>, random: &mut Rng) -> Vec<u8> {
    let pool = class.file.pool();
    class.with_bodies(class.bodies.iter().map(|(position, body)| {
        let mut method = class.method(body).unwrap();
        for _ in 0..ATTEMPTS {
            let mut edited = method.clone();
            edit(&mut edited, pool, random);
            if edited.write(pool, None).is_some_and(|code| is_worth_running(&class.file, *position, &code)) {
                method = edited;
            }
        }
        (body.clone(), method.write(pool, None).unwrap())
    }))
}

/// Whether a method verifies with this body, and nearly all of it is reachable.
fn is_worth_running(class: &ClassFile<'_>, position: usize, body: &[u8]) -> bool {
    const DEAD_INSTRUCTIONS: usize = 4;
    let (pool, mut method) = (class.pool(), class.methods[position]);
    let name = (0..pool.len() as u16).find(|&index| pool.get_utf8(index) == Some(b"Code")).unwrap();
    let attributes = [&[0, 1], &name.to_be_bytes()[..], &(body.len() as u32).to_be_bytes(), body].concat();
    method.attributes = jvm_classfile::Attributes::from_bytes(&attributes);
    let mut alone = class.clone();
    alone.methods = vec![method];
    let code = Code::parse(body).unwrap();
    if with_library(|library| verify(&alone, &mut library.around(&alone).unwrap())).is_err()
        || check_format(&alone).is_err()
    {
        return false;
    }
    let inlined = inline_subroutines(pool, code).unwrap();
    let flat = inlined.as_ref().map_or(code, |inlined| Code::parse(&inlined.body).unwrap());
    let kinds = SlotKinds::analyze(pool, flat, pool.utf8(method.descriptor), method.access & access::STATIC != 0);
    let reachable = instructions(flat.bytecode).filter(|&(bci, _)| kinds.at(bci).is_some()).count();
    reachable + DEAD_INSTRUCTIONS >= instructions(code.bytecode).count()
}

fn metered(class: &Class<'_>) -> Option<Vec<u8>> {
    let pool = class.file.pool();
    let burn =
        (0..pool.len() as u16).find(|&index| pool.tag(index) == tag::METHOD && pool.member(index).name == b"burn")?;
    let bodies =
        class.bodies.iter().map(|(_, body)| Some((body.clone(), class.method(body)?.write(pool, Some(burn))?)));
    Some(class.with_bodies(bodies.collect::<Option<Vec<_>>>()?))
}

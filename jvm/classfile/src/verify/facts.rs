//! What a verdict rests on, so that a later run need not verify the same class file again.
//!
//! The verifier knows other classes only through its [`Hierarchy`]. The *facts* are the questions that it asked, in
//! order, each with a digest of all the answers so far. Whoever gets the same answers would reach the same verdict,
//! and has loaded the same classes on the way.

use nom::Parser;
use rustc_hash::{FxHashMap, FxHashSet};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::hierarchy::{Hierarchy, VerifyFailure};
use super::verify;
use crate::class::file::ClassFile;
use crate::class::read::{self, Parsed, u1, u2, u4};

const LOAD: u8 = 0;
const PROTECTED_FIELD: u8 = 1;
const PROTECTED_METHOD: u8 = 2;

/// Everything that a hierarchy has said of classes.
struct Answers<Class> {
    /// The classes in the order of their first mention. A name alone may stand for two classes.
    classes: Vec<Class>,
    numbers: FxHashMap<Class, u32>,
    digest: u64,
}

impl<Class: Copy + Eq + std::hash::Hash> Answers<Class> {
    fn about_current(hierarchy: &impl Hierarchy<Class = Class>) -> Self {
        let mut answers = Self { classes: Vec::new(), numbers: FxHashMap::default(), digest: 0 };
        answers.add_class(hierarchy, hierarchy.current());
        answers
    }

    fn add(&mut self, answer: &[u8]) {
        self.digest = xxh3_64_with_seed(answer, self.digest);
    }

    /// Takes in all that can be asked of `class` and its superclasses without loading.
    fn add_class(&mut self, hierarchy: &impl Hierarchy<Class = Class>, class: Class) {
        for class in std::iter::successors(Some(class), |&class| hierarchy.superclass(class)) {
            if let Some(number) = self.numbers.get(&class) {
                return self.add(&number.to_be_bytes());
            }
            self.numbers.insert(class, self.classes.len() as u32);
            self.classes.push(class);
            self.add(&[hierarchy.is_interface(class).into()]);
            self.add(hierarchy.name(class));
        }
    }
}

/// A hierarchy that writes down what it is asked.
struct Noting<'a, H: Hierarchy> {
    hierarchy: &'a mut H,
    answers: Answers<H::Class>,
    asked: FxHashSet<Vec<u8>>,
    facts: Vec<u8>,
}

fn text_with_length(text: &[u8]) -> impl Iterator<Item = u8> {
    (text.len() as u16).to_be_bytes().into_iter().chain(text.iter().copied())
}

fn text(input: &[u8]) -> Parsed<'_, &[u8]> {
    let (input, length) = u2(input)?;
    read::bytes(input, length.into())
}

impl<H: Hierarchy> Hierarchy for Noting<'_, H> {
    type Class = H::Class;
    type Error = H::Error;

    fn current(&self) -> H::Class {
        self.hierarchy.current()
    }

    fn load(&mut self, name: &[u8]) -> Result<H::Class, H::Error> {
        let class = self.hierarchy.load(name)?;
        self.answers.add_class(self.hierarchy, class);
        self.facts.push(LOAD);
        self.facts.extend(text_with_length(name).chain(self.answers.digest.to_be_bytes()));
        Ok(class)
    }

    fn name(&self, class: H::Class) -> &[u8] {
        self.hierarchy.name(class)
    }

    fn superclass(&self, class: H::Class) -> Option<H::Class> {
        self.hierarchy.superclass(class)
    }

    fn is_interface(&self, class: H::Class) -> bool {
        self.hierarchy.is_interface(class)
    }

    fn is_protected_elsewhere(&mut self, class: H::Class, name: &[u8], descriptor: &[u8], is_method: bool) -> bool {
        let answer = self.hierarchy.is_protected_elsewhere(class, name, descriptor, is_method);
        let mut question = vec![if is_method { PROTECTED_METHOD } else { PROTECTED_FIELD }];
        question.extend(self.answers.numbers[&class].to_be_bytes());
        question.extend(text_with_length(name).chain(text_with_length(descriptor)));
        if !self.asked.contains(&question) {
            self.answers.add(&[answer.into()]);
            self.facts.extend(question.iter().chain(&self.answers.digest.to_be_bytes()));
            self.asked.insert(question);
        }
        answer
    }
}

/// As [`verify`], and gives the facts that the verdict rests on, which are never empty.
pub fn verify_noting<H: Hierarchy>(
    class: &ClassFile<'_>,
    hierarchy: &mut H,
) -> Result<Vec<u8>, VerifyFailure<H::Error>> {
    let answers = Answers::about_current(hierarchy);
    let facts = answers.digest.to_be_bytes().to_vec();
    let mut noting = Noting { hierarchy, answers, asked: FxHashSet::default(), facts };
    verify(class, &mut noting).map(|()| noting.facts)
}

/// Whether the class file that gave these `facts` passes here too. An error is the one that verifying would meet.
pub fn facts_hold<H: Hierarchy>(mut facts: &[u8], hierarchy: &mut H) -> Result<bool, H::Error> {
    const SOUND: &str = "the facts are as they were noted";
    let mut answers = Answers::about_current(hierarchy);
    while let Some(rest) = facts.strip_prefix(&answers.digest.to_be_bytes()) {
        let Ok((rest, question)) = u1(rest) else { return Ok(true) };
        if question == LOAD {
            let name;
            (facts, name) = text(rest).expect(SOUND);
            let class = hierarchy.load(name)?;
            answers.add_class(hierarchy, class);
        } else {
            let (number, name, descriptor);
            (facts, (number, name, descriptor)) = (u4, text, text).parse(rest).expect(SOUND);
            let class = answers.classes[number as usize];
            answers
                .add(&[hierarchy.is_protected_elsewhere(class, name, descriptor, question == PROTECTED_METHOD).into()]);
        }
    }
    Ok(false)
}

//! How the command line names a method.

use anyhow::{Result, bail};
use jvm_classfile::{descriptor, mutf8};
use jvm_runtime::{LoaderRole, Method};

const SUGGESTIONS: usize = 5;
const CONSTRUCTOR: &[u8] = b"<init>";

/// A method's name, after as much of its class's as one likes, and perhaps its parameter types, shortened likewise.
pub struct Pattern {
    text: String,
    class: Vec<String>,
    name: String,
    parameters: Option<Vec<Vec<String>>>,
}

/// The packages and classes in a type's name, whether it is written as in source code or as in a class file.
fn words(name: &str) -> Vec<String> {
    name.split(['.', '/', '$']).filter(|word| !word.is_empty()).map(str::to_owned).collect()
}

impl Pattern {
    pub fn new(text: &str) -> Self {
        let plain = text.replace(' ', "").replace("...", "[]").replace("::", ".").replace('#', ".");
        let (member, parameters) = plain.split_once('(').map_or((&*plain, None), |(head, tail)| (head, Some(tail)));
        let (class, name) = member.rsplit_once('.').unwrap_or(("", member));
        let parameters = parameters.map(|list| list.trim_end_matches(')').split_terminator(',').map(words).collect());
        Self { text: text.to_owned(), class: words(class), name: name.to_owned(), parameters }
    }

    pub fn matches(&self, method: &Method) -> bool {
        let class = || words(&method.class().to_string());
        let is_named = if mutf8::to_string(method.name()) == self.name {
            class().ends_with(&self.class)
        } else {
            // As in source code, a constructor also goes by its class's name.
            method.name() == CONSTRUCTOR
                && !self.name.is_empty()
                && class().ends_with(&[self.class.clone(), words(&self.name)].concat())
        };
        is_named && self.parameters.as_ref().is_none_or(|written| takes(method, written))
    }

    /// How many slips lie between the pattern and the name of `method`, in as much detail.
    fn distance(&self, method: &Method) -> usize {
        let class = words(&method.class().to_string());
        let last_words = &class[class.len().saturating_sub(self.class.len())..];
        strsim::osa_distance(&last_words.join("."), &self.class.join("."))
            + strsim::osa_distance(&mutf8::to_string(method.name()), &self.name)
    }

    /// The methods that it names. If there is none, the error has the nearest, the program's own first among equals.
    pub fn choose(&self, methods: &[&'static Method]) -> Result<Vec<&'static Method>> {
        let chosen: Vec<_> = methods.iter().copied().filter(|method| self.matches(method)).collect();
        if chosen.is_empty() {
            let mut nearest = methods.to_vec();
            nearest
                .sort_by_cached_key(|method| (self.distance(method), method.class().loader.role == LoaderRole::Boot));
            let names: String = nearest.iter().take(SUGGESTIONS).map(|method| format!("\n  {method}")).collect();
            bail!("no class that the program used has a method {}. The nearest are:{names}", self.text);
        }
        Ok(chosen)
    }
}

/// Whether each parameter type of `method` ends as it is `written`.
fn takes(method: &Method, written: &[Vec<String>]) -> bool {
    let types: Vec<_> = descriptor::parameters(method.descriptor()).map(descriptor::java_name).collect();
    types.len() == written.len() && types.iter().zip(written).all(|(whole, end)| words(whole).ends_with(end))
}

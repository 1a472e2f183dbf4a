//! How the command line names a method.

use anyhow::{Result, bail};
use jvm_classfile::{descriptor, mutf8};
use jvm_runtime::Method;

const SUGGESTIONS: usize = 5;

/// A method's name, after as much of its class's as one likes, and perhaps its parameter types.
pub struct Pattern {
    text: String,
    /// How many dots come before the parameters.
    dots: usize,
}

impl Pattern {
    pub fn new(text: &str) -> Self {
        let dots = text.chars().take_while(|&letter| letter != '(').filter(|&letter| letter == '.').count();
        Self { text: text.replace(' ', ""), dots }
    }

    /// The name of `method`, in as much detail as the pattern has.
    fn spell(&self, method: &Method) -> String {
        let whole = format!("{}.{}", method.class(), mutf8::to_string(method.name()));
        let start = whole.rmatch_indices('.').nth(self.dots).map_or(0, |(dot, _)| dot + 1);
        if self.text.contains('(') {
            format!("{}({})", &whole[start..], descriptor::java_parameters(method.descriptor())).replace(' ', "")
        } else {
            whole[start..].to_owned()
        }
    }

    pub fn matches(&self, method: &Method) -> bool {
        self.spell(method) == self.text
    }

    /// The methods that it names. If there is none, the error has the nearest.
    pub fn choose(&self, methods: &[&'static Method]) -> Result<Vec<&'static Method>> {
        let chosen: Vec<_> = methods.iter().copied().filter(|method| self.matches(method)).collect();
        if chosen.is_empty() {
            let mut nearest = methods.to_vec();
            nearest.sort_by_cached_key(|method| strsim::osa_distance(&self.spell(method), &self.text));
            let names: String = nearest.iter().take(SUGGESTIONS).map(|method| format!("\n  {method}")).collect();
            bail!("no class that the program used has a method {}. The nearest are:{names}", self.text);
        }
        Ok(chosen)
    }
}

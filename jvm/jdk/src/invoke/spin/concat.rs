//! Reads and checks a site of `StringConcatFactory`.

use std::collections::HashMap;
use std::sync::Mutex;

use jvm_classfile::descriptor;
use jvm_runtime::{CallLink, Thread, known};
use rustc_hash::FxBuildHasher;

use super::arguments::Arguments;
use super::concat_class::Recipe;
use super::convert::is_assignable;
use super::emit::link_to_last_method;
use super::stand_in::{Spun, StandIn, require};
use crate::invoke::site::Site;
use crate::invoke::types::Signature;

/// In a recipe, stands for the next argument.
pub const ARGUMENT_TAG: u8 = 1;
/// In a recipe, stands for the next constant.
pub const CONSTANT_TAG: u8 = 2;
/// How many locals a site's arguments may fill.
pub const MAX_SLOTS: usize = 200;

/// For a concatenation of its arguments alone.
pub const MAKE_CONCAT: StandIn = StandIn {
    class: b"java/lang/invoke/StringConcatFactory",
    name: b"makeConcat",
    descriptor: b"Ljava/lang/invoke/MethodType;)Ljava/lang/invoke/CallSite;",
    link: link_plain,
};

/// For one with a recipe.
pub const MAKE_CONCAT_WITH_CONSTANTS: StandIn = StandIn {
    class: b"java/lang/invoke/StringConcatFactory",
    name: b"makeConcatWithConstants",
    descriptor: b"Ljava/lang/invoke/MethodType;Ljava/lang/String;[Ljava/lang/Object;)Ljava/lang/invoke/CallSite;",
    link: link_recipe,
};

fn link_plain(thread: &mut Thread, site: &Site) -> Spun<CallLink> {
    require(site.bootstrap.arguments.is_empty())?;
    link(thread, site, vec![Vec::new(); descriptor::parameters(site.descriptor).count() + 1])
}

fn link_recipe(thread: &mut Thread, site: &Site) -> Spun<CallLink> {
    let mut constants = Arguments::of(site);
    let mut texts = Vec::new();
    for between_arguments in constants.string()?.split(|&byte| byte == ARGUMENT_TAG) {
        let mut text = Vec::new();
        for (position, literal) in between_arguments.split(|&byte| byte == CONSTANT_TAG).enumerate() {
            if position > 0 {
                text.extend(constants.string()?);
            }
            text.extend(literal);
        }
        texts.push(text);
    }
    require(constants.is_empty())?;
    link(thread, site, texts)
}

fn link(thread: &mut Thread, site: &Site, texts: Vec<Vec<u8>>) -> Spun<CallLink> {
    static SHARED: Mutex<HashMap<Recipe, CallLink, FxBuildHasher>> = Mutex::new(HashMap::with_hasher(FxBuildHasher));

    let Signature { parameters, result, .. } = Signature::resolve(thread, site.caller, site.descriptor)?;
    require(texts.len() == parameters.len() + 1 && is_assignable(known::STRING.loaded(), result))?;
    require(descriptor::parameter_slots(site.descriptor) <= MAX_SLOTS)?;
    let recipe = Recipe { arguments: parameters.iter().map(|class| class.basic_type()).collect(), texts };
    if let Some(&link) = SHARED.lock().unwrap().get(&recipe) {
        return Ok(link);
    }
    // What is spun for a class that can be unloaded goes with it.
    let is_lasting = site.caller.owner.is_permanent();
    let link = link_to_last_method(recipe.write()?.define(thread, known::STRING.loaded(), is_lasting)?);
    if is_lasting {
        SHARED.lock().unwrap().insert(recipe, link);
    }
    Ok(link)
}

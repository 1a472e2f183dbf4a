//! `java.lang.invoke`: method handles, dynamic constants and dynamic call sites.

mod bootstrap;
mod member_name;
mod natives;
mod request;
mod site;
mod spin;
mod types;

use jvm_runtime::{CallLink, Method, Result, Thread};

pub use bootstrap::{link_polymorphic, make_constant};
pub use member_name::{describe_method, is_caller_sensitive, method_flags, target_method};
pub use natives::BUILTINS;
use site::Site;
pub use types::descriptor_of;

use crate::settings::settings;

/// Links an `invokedynamic` in `caller` that names the constant `index`.
pub fn link_call_site(thread: &mut Thread, caller: &'static Method, index: u16) -> Result<CallLink> {
    let site = Site::new(caller.class(), index);
    if !settings().disables_intrinsics
        && let Some(link) = spin::link(thread, &site)?
    {
        return Ok(link);
    }
    bootstrap::link_call_site(thread, &site)
}

//! Links the call sites that `javac` writes without running their bootstrap methods, which are slow to start.
//!
//! Each is linked to plain bytecode in a hidden class. That code is not verified, so a site is first held to all
//! that its bootstrap method asks of it. One that fails, or is unusual, is left to the library and its errors.

mod arguments;
mod concat;
mod concat_class;
mod convert;
mod emit;
mod lambda;
mod lambda_class;
mod record;
mod stand_in;
mod type_switch;

use jvm_classfile::{Constant, reference_kind};
use jvm_runtime::{CallLink, Thread};

use self::stand_in::{LEADING_PARAMETERS, StandIn, Unlinked};
use super::bootstrap::wrap_failure;
use super::site::Site;

const STAND_INS: [StandIn; 6] = [
    lambda::METAFACTORY,
    lambda::ALT_METAFACTORY,
    concat::MAKE_CONCAT,
    concat::MAKE_CONCAT_WITH_CONSTANTS,
    record::OBJECT_METHODS,
    type_switch::TYPE_SWITCH,
];

fn stand_in_for(site: &Site) -> Option<&'static StandIn> {
    let pool = site.caller.pool();
    let Constant::MethodHandle { kind: reference_kind::INVOKE_STATIC, reference } = pool.get(site.bootstrap.handle)?
    else {
        return None;
    };
    let Constant::Method(method) = pool.get(reference)? else { return None };
    let wanted = (pool.class_name(method.class), method.name, method.descriptor.strip_prefix(LEADING_PARAMETERS)?);
    STAND_INS.iter().find(|known| (known.class, known.name, known.descriptor) == wanted)
}

/// Links `site`, or gives `None` if that is left to the library.
pub fn link(thread: &mut Thread, site: &Site) -> jvm_runtime::Result<Option<CallLink>> {
    match stand_in_for(site).map(|stand_in| (stand_in.link)(thread, site)) {
        Some(Ok(link)) => Ok(Some(link)),
        Some(Err(Unlinked::Failed(thrown))) => Err(wrap_failure(thread, thrown)),
        Some(Err(Unlinked::Declined)) | None => Ok(None),
    }
}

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
mod type_switch;

use jvm_classfile::{Constant, reference_kind};
use jvm_runtime::{CallLink, Thread, Thrown};

use super::bootstrap::wrap_failure;
use super::site::Site;

/// Why the VM has not linked a site.
enum Unlinked {
    /// It is left to the library.
    Declined,
    /// It fails as it would in the library.
    Failed(Thrown),
}

impl From<Thrown> for Unlinked {
    fn from(thrown: Thrown) -> Self {
        Unlinked::Failed(thrown)
    }
}

type Spun<T> = Result<T, Unlinked>;

fn require(condition: bool) -> Spun<()> {
    condition.then_some(()).ok_or(Unlinked::Declined)
}

/// A bootstrap method that the VM stands in for.
struct Bootstrap {
    class: &'static [u8],
    name: &'static [u8],
    /// Its descriptor, after [`LEADING_PARAMETERS`].
    descriptor: &'static [u8],
    link: fn(&mut Thread, &Site) -> Spun<CallLink>,
}

const LEADING_PARAMETERS: &[u8] = b"(Ljava/lang/invoke/MethodHandles$Lookup;Ljava/lang/String;";

const CONCAT_WITH_CONSTANTS: Bootstrap = Bootstrap {
    class: b"java/lang/invoke/StringConcatFactory",
    name: b"makeConcatWithConstants",
    descriptor: b"Ljava/lang/invoke/MethodType;Ljava/lang/String;[Ljava/lang/Object;)Ljava/lang/invoke/CallSite;",
    link: concat::link_recipe,
};

const BOOTSTRAPS: [Bootstrap; 6] = [
    Bootstrap {
        class: b"java/lang/invoke/LambdaMetafactory",
        name: b"metafactory",
        descriptor: b"Ljava/lang/invoke/MethodType;Ljava/lang/invoke/MethodType;Ljava/lang/invoke/MethodHandle;\
                      Ljava/lang/invoke/MethodType;)Ljava/lang/invoke/CallSite;",
        link: lambda::link_plain,
    },
    Bootstrap {
        class: b"java/lang/invoke/LambdaMetafactory",
        name: b"altMetafactory",
        descriptor: b"Ljava/lang/invoke/MethodType;[Ljava/lang/Object;)Ljava/lang/invoke/CallSite;",
        link: lambda::link_flagged,
    },
    Bootstrap {
        class: b"java/lang/invoke/StringConcatFactory",
        name: b"makeConcat",
        descriptor: b"Ljava/lang/invoke/MethodType;)Ljava/lang/invoke/CallSite;",
        link: concat::link_plain,
    },
    CONCAT_WITH_CONSTANTS,
    Bootstrap {
        class: b"java/lang/runtime/ObjectMethods",
        name: b"bootstrap",
        descriptor: b"Ljava/lang/invoke/TypeDescriptor;Ljava/lang/Class;Ljava/lang/String;\
                      [Ljava/lang/invoke/MethodHandle;)Ljava/lang/Object;",
        link: record::link,
    },
    Bootstrap {
        class: b"java/lang/runtime/SwitchBootstraps",
        name: b"typeSwitch",
        descriptor: b"Ljava/lang/invoke/MethodType;[Ljava/lang/Object;)Ljava/lang/invoke/CallSite;",
        link: type_switch::link,
    },
];

fn known_bootstrap(site: &Site) -> Option<&'static Bootstrap> {
    let pool = site.caller.pool();
    let Constant::MethodHandle { kind: reference_kind::INVOKE_STATIC, reference } = pool.get(site.bootstrap.handle)?
    else {
        return None;
    };
    let Constant::Method(method) = pool.get(reference)? else { return None };
    let wanted = (pool.class_name(method.class), method.name, method.descriptor.strip_prefix(LEADING_PARAMETERS)?);
    BOOTSTRAPS.iter().find(|known| (known.class, known.name, known.descriptor) == wanted)
}

/// Links `site`, or gives `None` if that is left to the library.
pub fn link(thread: &mut Thread, site: &Site) -> jvm_runtime::Result<Option<CallLink>> {
    match known_bootstrap(site).map(|bootstrap| (bootstrap.link)(thread, site)) {
        Some(Ok(link)) => Ok(Some(link)),
        Some(Err(Unlinked::Failed(thrown))) => Err(wrap_failure(thread, thrown)),
        Some(Err(Unlinked::Declined)) | None => Ok(None),
    }
}

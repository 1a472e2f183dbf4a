//! This node's proxies: one for each remote object, so that `==` works.

use std::sync::Arc;

use jvm_runtime::{Global, Local, Obj, Thread};
use rustc_hash::FxHashMap;

use crate::requests::Link;
use crate::wire::{Home, ObjectId};

/// How to reach a remote object.
pub struct Route {
    /// Which object it is.
    pub id: ObjectId,
    /// Its identity hash.
    pub hash: i32,
    /// The node that it lives on.
    pub home: Home,
    /// Who lent it: its home, or a node that relays.
    pub link: Arc<Link>,
}

struct Import {
    /// Weak.
    proxy: Global,
    route: Arc<Route>,
    loans: u64,
}

/// The proxies. Each holds its number in this table.
#[derive(Default)]
pub struct Imports {
    by_number: FxHashMap<i64, Import>,
    numbers: FxHashMap<ObjectId, i64>,
    last_number: i64,
}

impl Imports {
    /// The route of a proxy.
    pub fn route(&self, number: i64) -> Arc<Route> {
        self.by_number[&number].route.clone()
    }

    /// The proxy for `id`, rooted, if there is one that still works. With it comes whether a loan from `lender`
    /// was added to its own; one from elsewhere is not needed.
    pub fn reuse(&mut self, thread: &Thread, id: ObjectId, lender: &Link) -> Option<(Local, bool)> {
        let import = self.by_number.get_mut(self.numbers.get(&id)?).filter(|import| import.route.link.is_open())?;
        let proxy = thread.root(thread.load(import.proxy.slot())?);
        let is_kept = import.route.link.id == lender.id;
        import.loans += u64::from(is_kept);
        Some((proxy, is_kept))
    }

    /// Records one loan by `route`, after [`Imports::reuse`] has found nothing. Returns the object's proxy and its
    /// number: `fresh`, unless there is one whose link has closed, which then takes the new route.
    pub fn add<'t>(&mut self, thread: &'t Thread, fresh: Obj<'t>, route: Route) -> (Obj<'t>, i64) {
        let living = |number: &i64| Some((thread.load(self.by_number[number].proxy.slot())?, *number));
        let (proxy, number) = self.numbers.get(&route.id).and_then(living).unwrap_or_else(|| {
            self.last_number += 1;
            (fresh, self.last_number)
        });
        self.numbers.insert(route.id, number);
        self.by_number.insert(number, Import { proxy: Global::new(proxy, true), route: Arc::new(route), loans: 1 });
        (proxy, number)
    }

    /// Forgets the proxies that have died, and gives the loans to release.
    pub fn sweep(&mut self, thread: &Thread) -> Vec<(Arc<Route>, u64)> {
        let dead = self.by_number.extract_if(|_, import| thread.load(import.proxy.slot()).is_none());
        let forget = |(number, import): (i64, Import)| {
            if self.numbers.get(&import.route.id) == Some(&number) {
                self.numbers.remove(&import.route.id);
            }
            (import.route, import.loans)
        };
        dead.map(forget).collect()
    }
}

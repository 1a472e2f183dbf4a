//! Boilerplate that classes, fields and methods share.

/// Defines a predicate for each flag of `self.access`.
macro_rules! access_flags {
    ($($predicate:ident $flag:ident),*) => {$(
        #[doc = concat!("Whether it has `ACC_", stringify!($flag), "`.")]
        #[inline(always)]
        pub fn $predicate(&self) -> bool {
            self.access & access::$flag != 0
        }
    )*};
}

/// Metadata never moves, so its address is its identity.
macro_rules! compare_by_address {
    ($($metadata:ty),*) => {$(
        impl PartialEq for $metadata {
            #[inline(always)]
            fn eq(&self, other: &Self) -> bool {
                std::ptr::eq(self, other)
            }
        }

        impl Eq for $metadata {}

        impl std::hash::Hash for $metadata {
            fn hash<H: std::hash::Hasher>(&self, hasher: &mut H) {
                std::ptr::hash(self, hasher);
            }
        }
    )*};
}

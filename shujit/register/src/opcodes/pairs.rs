use crate::operation::Operation;
pub(super) const PAIRS: &[(Operation, &[Operation])] = &[];

//! What can be done with any [`Source`](crate::Source) besides replaying it.

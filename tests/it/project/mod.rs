//! What works in the checkout works in a run.

//! What the triggers of workflows have done.

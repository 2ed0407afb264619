//! The floor as the kernel holds it.

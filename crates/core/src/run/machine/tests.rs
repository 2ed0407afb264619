//! The machine, driven by a model of its keeper.

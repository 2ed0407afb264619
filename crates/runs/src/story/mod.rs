//! A run and its Task over time, for a reader who wants more than the present state.

//! Opening a pane in a multiplexer.

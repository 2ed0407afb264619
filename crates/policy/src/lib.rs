//! Rules, layers, shell analysis and floor paths, with no I/O.

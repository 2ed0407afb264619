//! Opening panes in zellij.

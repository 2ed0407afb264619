//! Policy, trust and config.

//! The proof evaluation: shortcuts and honest changes, each through `lk run --until`. The test
//! suite includes this module too.

mod case;
mod outcome;
mod play;

pub use self::case::{Case, Kind};
pub use self::outcome::Score;
pub use self::play::evaluate;

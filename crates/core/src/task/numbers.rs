//! The short names of a Task's Sessions, Evidence and statements, read as the Pack writes them.

use std::fmt;
use std::ops::RangeInclusive;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::ids::SessionId;

/// Declares an ordinal, counted from 1 in the order of the stream.
macro_rules! ordinal {
    ($name:ident, $prefix:literal, $what:literal) => {
        #[derive(
            Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
        )]
        #[serde(transparent)]
        pub struct $name(pub u32);

        impl $name {
            pub(super) fn after<T>(earlier: &[T]) -> Self {
                Self(earlier.len() as u32 + 1)
            }

            pub(super) fn index(self) -> usize {
                (self.0 as usize).wrapping_sub(1)
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "{}{}", $prefix, self.0)
            }
        }

        impl FromStr for $name {
            type Err = String;

            fn from_str(text: &str) -> Result<Self, String> {
                let lower = text.trim().to_lowercase();
                let digits = lower.strip_prefix(&$prefix.to_lowercase()).unwrap_or(&lower);
                digits.parse().map(Self).map_err(|_| format!("{text:?} is not {}", $what))
            }
        }
    };
}

ordinal!(SessionNumber, "Session ", "a Session's number or id");
ordinal!(EvidenceNumber, "r", "an Evidence label, such as r1 or last");
ordinal!(StatementNumber, "#", "a statement's number, such as 3");

/// A Session as a caller names it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum SessionRef {
    Number(SessionNumber),
    Id(SessionId),
}

impl FromStr for SessionRef {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        text.trim().parse().map(Self::Id).or_else(|_| text.parse().map(Self::Number))
    }
}

impl fmt::Display for SessionRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(f),
            Self::Id(id) => write!(f, "Session {id}"),
        }
    }
}

/// Statements by number, written `3,5-7`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct NumberRanges(pub Vec<RangeInclusive<StatementNumber>>);

impl NumberRanges {
    pub fn contains(&self, number: StatementNumber) -> bool {
        self.0.iter().any(|range| range.contains(&number))
    }
}

impl FromStr for NumberRanges {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let range = |part: &str| {
            let (first, last) = part.split_once('-').unwrap_or((part, part));
            let range = first.parse()?..=last.parse()?;
            if range.is_empty() { Err(format!("{part:?} runs backwards")) } else { Ok(range) }
        };
        text.split(',').map(range).collect::<Result<_, _>>().map(Self)
    }
}

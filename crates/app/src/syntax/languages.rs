//! What the tokenizer knows of each language.

pub struct Language {
    /// File extensions and whole file names, in lower case.
    names: &'static str,
    pub line_comments: &'static [&'static str],
    /// Longer openings come first.
    pub spans: &'static [Span],
    pub keywords: &'static str,
}

/// A string or a comment with an end of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    pub open: &'static str,
    pub close: &'static str,
    pub kind: SpanKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SpanKind {
    Comment,
    /// A string that may go over several lines.
    Text,
    /// A string only if it ends on its line.
    Line,
    /// One character or escape. Rust's lifetimes open the same way.
    Character,
}

const fn quoted(mark: &'static str, kind: SpanKind) -> Span {
    Span { open: mark, close: mark, kind }
}

const BLOCK: Span = Span { open: "/*", close: "*/", kind: SpanKind::Comment };
const MARKUP: Span = Span { open: "<!--", close: "-->", kind: SpanKind::Comment };
const DOUBLE: Span = quoted("\"", SpanKind::Line);
const SINGLE: Span = quoted("'", SpanKind::Line);
const CHARACTER: Span = quoted("'", SpanKind::Character);
const BACKTICK: Span = quoted("`", SpanKind::Text);
const TRIPLE: Span = quoted("\"\"\"", SpanKind::Text);

const LANGUAGES: &[Language] = &[
    Language {
        names: "rs",
        line_comments: &["//"],
        spans: &[BLOCK, DOUBLE, CHARACTER],
        keywords: "as async await break const continue crate dyn else enum extern false fn for if impl \
            in let loop match mod move mut pub ref return self Self static struct super trait true \
            type unsafe use where while",
    },
    Language {
        names: "py pyi bzl",
        line_comments: &["#"],
        spans: &[TRIPLE, quoted("'''", SpanKind::Text), DOUBLE, SINGLE],
        keywords: "and as assert async await break class continue def del elif else except False \
            finally for from global if import in is lambda None nonlocal not or pass raise return \
            True try while with yield",
    },
    Language {
        names: "js jsx mjs cjs ts tsx mts cts json jsonc jsonl",
        line_comments: &["//"],
        spans: &[BLOCK, DOUBLE, SINGLE, BACKTICK],
        keywords: "as async await break case catch class const continue default delete do else enum \
            export extends false finally for from function if implements import in instanceof \
            interface let new null of private public readonly return static super switch this throw \
            true try type typeof undefined var void while yield",
    },
    Language {
        names: "go",
        line_comments: &["//"],
        spans: &[BLOCK, DOUBLE, CHARACTER, BACKTICK],
        keywords: "break case chan const continue default defer else false for func go goto if import \
            interface map nil package range return select struct switch true type var",
    },
    Language {
        names: "c h cc cpp cxx hpp m cs java kt kts scala swift dart zig proto gradle",
        line_comments: &["//"],
        spans: &[BLOCK, TRIPLE, DOUBLE, SINGLE],
        keywords: "abstract auto bool boolean break case catch char class const continue def default \
            define do double else enum extends extern false final finally float fn for fun func if \
            implements import include int interface let long namespace new nil null nullptr override \
            package private protected public return short sizeof static struct switch template this \
            throw throws true try typedef union unsigned using val var virtual void when while",
    },
    Language {
        names: "php",
        line_comments: &["//", "#"],
        spans: &[BLOCK, DOUBLE, SINGLE],
        keywords: "as break case catch class const echo else elseif extends false fn for foreach \
            function if namespace new null private protected public return static throw true try use \
            while",
    },
    Language {
        names: "rb rake gemfile rakefile ex exs",
        line_comments: &["#"],
        spans: &[DOUBLE, SINGLE],
        keywords: "and begin case class def defmodule defp do else elsif end ensure false fn if module \
            nil not or raise require rescue return self then true unless until when while yield",
    },
    Language {
        names: "sh bash zsh mk makefile dockerfile",
        line_comments: &["#"],
        spans: &[DOUBLE, SINGLE],
        keywords: "case do done elif else esac export fi for function if in local return then until \
            while CMD COPY ENTRYPOINT ENV FROM RUN WORKDIR",
    },
    Language {
        names: "toml yaml yml ini cfg tf",
        line_comments: &["#"],
        spans: &[TRIPLE, DOUBLE, SINGLE],
        keywords: "false null true",
    },
    Language {
        names: "sql",
        line_comments: &["--"],
        spans: &[BLOCK, SINGLE],
        keywords: "ALTER AND AS BY CREATE DELETE DROP FROM GROUP INDEX INSERT INTO JOIN KEY NOT NULL ON \
            OR ORDER PRIMARY SELECT SET TABLE UPDATE VALUES WHERE alter and as by create delete drop \
            from group index insert into join key not null on or order primary select set table \
            update values where",
    },
    Language {
        names: "css scss less",
        line_comments: &[],
        spans: &[BLOCK, DOUBLE, SINGLE],
        keywords: "important media",
    },
    Language {
        names: "html htm xml svg vue svelte",
        line_comments: &[],
        spans: &[MARKUP, DOUBLE],
        keywords: "",
    },
];

impl Language {
    pub fn of(path: &str) -> Option<&'static Self> {
        let ending = path.rsplit(['/', '.']).next()?.to_ascii_lowercase();
        LANGUAGES.iter().find(|language| language.names.split(' ').any(|name| name == ending))
    }
}

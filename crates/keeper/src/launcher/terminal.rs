//! The person's terminal: its modes, the lines that they type, and whether they are typing.
//!
//! The engine has the terminal itself, with nothing in between. A write that fails is ignored: the
//! terminal has closed, which the launcher learns anyway.

use std::io::{self, Write};
use std::time::{Duration, Instant};

use baton_core::text;
use baton_platform::keys::KeyWatcher;
use baton_platform::signals::ignoring_sigttou;
use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::process::Pid;
use rustix::stdio::stdin;
use rustix::termios::{self, OptionalActions, QueueSelector, Termios};

use super::link::readable;

/// Undoes what a full-screen program sets, and changes nothing where it set nothing.
const RESET: &str = concat!(
    "\x18",                                         // a sequence that was cut short
    "\x1b[?2026l",                                  // synchronised output
    "\x1b[<99u",                                    // kitty's keyboard, kept per screen
    "\x1b[?1049h\x1b[?1049l", // the alternate screen; leaving alone would move the cursor
    "\x1b[<99u\x1b[>4m",      // kitty's and xterm's keyboard
    "\x1b[?1l\x1b>",          // cursor keys and keypad
    "\x1b[?1000l\x1b[?1002l\x1b[?1003l\x1b[?1006l", // the mouse
    "\x1b[?1004l\x1b[?2004l\x1b[?2031l", // reports of focus, paste and theme
    "\x1b7\x1b[r\x1b8\x1b[?7h", // scrolling region and wrapping
    "\x1b[0m\x1b[?25h",       // colours and cursor
);

const TYPING_INTERVAL: Duration = Duration::from_millis(500);

pub enum Input {
    Line(String),
    Nothing,
    End,
}

pub struct Terminal {
    modes: Termios,
    /// Our process group, if it had the terminal.
    foreground: Option<Pid>,
    keys: KeyWatcher,
    quiet_until: Option<Instant>,
    line: Vec<u8>,
}

impl Terminal {
    /// The terminal on standard input, with the modes that it is to be left in.
    pub fn open() -> io::Result<Self> {
        let group = baton_platform::process::own_group();
        Ok(Self {
            modes: termios::tcgetattr(stdin())?,
            foreground: termios::tcgetpgrp(stdin()).ok().filter(|&holder| Some(holder) == group),
            keys: KeyWatcher::start(),
            quiet_until: None,
            line: Vec::new(),
        })
    }

    /// Takes the terminal back from an engine, however that left it.
    pub fn restore(&mut self) {
        ignoring_sigttou(|| {
            let _ = self.foreground.map(|group| termios::tcsetpgrp(stdin(), group));
            let _ = termios::tcsetattr(stdin(), OptionalActions::Now, &self.modes);
        });
        if termios::isatty(io::stdout()) {
            write(RESET);
        }
        self.discard_input();
    }

    /// Forgets what was typed so far, which was meant for something else.
    pub fn discard_input(&mut self) {
        let _ = termios::tcflush(stdin(), QueueSelector::IFlush);
        self.line.clear();
        self.keys.take();
    }

    pub fn say(&self, words: &str) {
        write(&format!("{}\n", text::visible(words)));
    }

    pub fn ask(&self, question: &str) {
        write(&format!("{question} "));
    }

    /// Reads a line without blocking, so that no reader is left over to take an engine's keys.
    pub fn read_line(&mut self) -> Input {
        let mut byte = [0];
        while !ready(PollFlags::IN).is_empty() {
            match (rustix::io::read(stdin(), &mut byte), byte) {
                (Ok(0) | Err(_), _) => return Input::End,
                (_, [b'\n' | b'\r']) => {
                    let line = std::mem::take(&mut self.line);
                    return Input::Line(String::from_utf8_lossy(&line).into_owned());
                }
                _ => self.line.extend(byte),
            }
        }
        Input::Nothing
    }

    pub fn is_closed(&self) -> bool {
        // macOS reports a hang-up only together with something that was asked for.
        ready(PollFlags::IN).intersects(PollFlags::HUP | PollFlags::ERR)
    }

    /// Whether a key was read since this last said so. It says so at most twice a second.
    pub fn was_typed_in(&mut self) -> bool {
        let now = Instant::now();
        self.quiet_until.take_if(|until| *until <= now);
        let typed = self.quiet_until.is_none() && self.keys.take();
        if typed {
            self.quiet_until = Some(now + TYPING_INTERVAL);
        }
        typed
    }

    /// What to wait for: a hang-up, typing, and with `for_a_line` something to read.
    pub fn sources(&self, for_a_line: bool) -> impl Iterator<Item = PollFd<'_>> {
        let interest = if for_a_line { PollFlags::IN } else { PollFlags::empty() };
        let keys = self.keys.fd().filter(|_| self.quiet_until.is_none()).map(readable);
        keys.into_iter().chain([PollFd::from_borrowed_fd(stdin(), interest)])
    }

    /// When to call [`Self::was_typed_in`] again, if no source is ready before.
    pub fn deadline(&self) -> Option<Instant> {
        self.quiet_until.or_else(|| self.keys.deadline())
    }
}

fn ready(interest: PollFlags) -> PollFlags {
    let mut source = [PollFd::from_borrowed_fd(stdin(), interest)];
    let _ = rustix::event::poll(&mut source, Some(&Timespec::default()));
    source[0].revents()
}

fn write(words: &str) {
    let mut out = io::stdout();
    let _ = out.write_all(words.as_bytes()).and_then(|()| out.flush());
}

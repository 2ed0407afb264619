//! Counting the tests in a JUnit XML report that a command has just written.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use baton_core::evidence::{TestCounts, TestFormat};
use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event};

const MAX_REPORT_BYTES: u64 = 64 << 20;

#[derive(Debug, thiserror::Error)]
pub enum ReportError {
    #[error("the command did not write {}", .0.display())]
    Missing(PathBuf),
    #[error("could not read {} as a JUnit report: {reason}", path.display())]
    Malformed { path: PathBuf, reason: String },
}

/// A report that is yet to be written.
pub struct Report {
    path: PathBuf,
    before: Option<Stamp>,
}

/// File metadata that differs after any write, also one of the same bytes.
#[derive(PartialEq)]
struct Stamp {
    inode: u64,
    bytes: u64,
    times: [i64; 4],
}

fn stamp(path: &Path) -> Option<Stamp> {
    let file = path.metadata().ok().filter(fs::Metadata::is_file)?;
    let times = [file.mtime(), file.mtime_nsec(), file.ctime(), file.ctime_nsec()];
    Some(Stamp { inode: file.ino(), bytes: file.len(), times })
}

impl Report {
    pub fn expect(path: PathBuf) -> Self {
        Self { before: stamp(&path), path }
    }

    pub fn read(self) -> Result<TestCounts, ReportError> {
        let Self { path, before } = self;
        let Some(after) = stamp(&path).filter(|after| Some(after) != before.as_ref()) else {
            return Err(ReportError::Missing(path));
        };
        let counts = if after.bytes > MAX_REPORT_BYTES {
            Err(format!("it is over the limit of {} MiB", MAX_REPORT_BYTES >> 20))
        } else {
            let xml = fs::read(&path).map_err(|error| error.to_string());
            xml.and_then(|xml| count(&String::from_utf8_lossy(&xml)))
        };
        counts.map_err(|reason| ReportError::Malformed { path, reason })
    }
}

/// A test case's result, from best to worst. The worst element inside a case decides.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Case {
    Passed,
    Skipped,
    Failed,
}

#[derive(Default)]
struct Counter {
    /// The number of test cases, indexed by [`Case`].
    cases: [u64; 3],
    open: Option<Case>,
    /// The most failures that any suite says it has. One that failed to load may list no case.
    declared: u64,
}

fn count(xml: &str) -> Result<TestCounts, String> {
    let mut reader = Reader::from_str(xml);
    reader.config_mut().expand_empty_elements = true;
    let (mut counter, mut depth, mut rooted) = (Counter::default(), 0_usize, false);
    loop {
        match reader.read_event().map_err(|error| error.to_string())? {
            Event::Start(element) => {
                rooted |= depth == 0 && element.local_name().as_ref().starts_with("testsuite");
                depth += 1;
                counter.enter(&element);
            }
            Event::End(element) => {
                depth = depth.saturating_sub(1);
                if let Some(case) =
                    counter.open.take_if(|_| element.local_name().as_ref() == "testcase")
                {
                    counter.cases[case as usize] += 1;
                }
            }
            Event::Eof if !rooted => return Err("it has no <testsuites> or <testsuite>".into()),
            Event::Eof if depth > 0 => return Err("it is cut short".into()),
            Event::Eof => break,
            _ => {}
        }
    }
    let [passed, skipped, failed] = counter.cases;
    Ok(TestCounts {
        format: TestFormat::Junit,
        passed,
        failed: failed.max(counter.declared),
        skipped,
    })
}

impl Counter {
    fn enter(&mut self, element: &BytesStart) {
        let attribute = |name| Some(element.try_get_attribute(name).ok()??.value);
        let number =
            |name| attribute(name).and_then(|value| value.parse::<u32>().ok()).unwrap_or(0);
        match (element.local_name().as_ref(), &mut self.open) {
            ("testsuites" | "testsuite", _) => {
                let declared = u64::from(number("failures")) + u64::from(number("errors"));
                self.declared = self.declared.max(declared);
            }
            ("testcase", open) => {
                let idle = matches!(
                    attribute("status").as_deref(),
                    Some("notrun" | "disabled" | "skipped")
                );
                *open = Some(if idle { Case::Skipped } else { Case::Passed });
            }
            ("failure" | "error", Some(case)) => *case = Case::Failed,
            ("failure" | "error", None) => self.cases[Case::Failed as usize] += 1,
            ("skipped", Some(case)) => *case = Case::Skipped.max(*case),
            _ => {}
        }
    }
}

//! Recognising test runners' summaries, a line at a time.
//!
//! Every line of output passes through here, so each reader gives up on its first few bytes.

mod counts;
mod go;
mod javascript;
mod python;
mod rust;

pub use counts::Totals;

/// The readers of one stream, for summaries that take several lines.
#[derive(Default)]
pub struct Runners {
    libtest: rust::Libtest,
    unittest: python::Unittest,
    go: go::Go,
    suites: javascript::Suites,
    node: javascript::Node,
}

impl Runners {
    pub fn read(&mut self, line: &str, totals: &mut Totals) {
        let unindented = line.trim_ascii_start();
        if unindented.is_empty() {
            return;
        }
        self.libtest.read(line, totals);
        rust::nextest(unindented, totals);
        python::pytest(line, totals);
        self.unittest.read(line, totals);
        self.go.read(line, totals);
        self.suites.read(unindented, totals);
        self.node.read(line, totals);
    }

    pub fn finish(self, totals: &mut Totals) {
        self.go.finish(totals);
    }
}

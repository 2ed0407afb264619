//! Recognising test runners' summaries, a line at a time.
//!
//! Every line of output passes through here, so each reader gives up on its first few bytes.

mod counts;
mod cpp;
mod dotnet;
mod go;
mod java;
mod javascript;
mod php;
mod python;
mod ruby;
mod rust;
mod tap;

pub use counts::Totals;

/// The readers of one stream, for summaries that take several lines.
#[derive(Default)]
pub struct Runners {
    libtest: rust::Libtest,
    unittest: python::Unittest,
    go: go::Go,
    suites: javascript::Suites,
    node: javascript::Node,
    mocha: javascript::Mocha,
    ctest: cpp::Ctest,
    gtest: cpp::Gtest,
    gradle: java::Gradle,
    dotnet: dotnet::Dotnet,
    tap: tap::Tap,
    prove: tap::Prove,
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
        self.mocha.read(unindented, totals);
        self.ctest.read(unindented, totals);
        self.gtest.read(line, totals);
        ruby::summary(line, totals);
        java::maven(line, totals);
        self.gradle.read(line, totals);
        self.dotnet.read(unindented, totals);
        php::phpunit(line, totals);
        self.tap.read(line, totals);
        self.prove.read(line, totals);
    }

    pub fn finish(mut self, totals: &mut Totals) {
        self.go.finish(totals);
        self.gtest.end_summary(totals);
        self.tap.end_plan(totals);
    }
}

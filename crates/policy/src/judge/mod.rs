//! Judges a call: collects its findings, and takes the strictest as the ruling.

mod layers;

use baton_core::call::{Level, RuleId, Ruling, Timeout, ToolCall};

use crate::finding::{Basis, Finding, Verdict};
use crate::paths::{Disk, Resolver};
use crate::rule::Layer;
use crate::run::RunInfo;
use crate::{analysis, floor};

pub struct Policy {
    /// The layers, from the highest priority to the lowest.
    pub layers: Vec<Layer>,
    pub run: RunInfo,
}

impl Policy {
    /// Judges a call. The rules in `granted` are approved for the run, and notify instead of ask.
    pub fn judge(&self, call: &ToolCall, granted: &[RuleId], disk: &dyn Disk) -> Verdict {
        let cwd = Resolver::new(disk).resolve(&self.run.workdir.join(&call.cwd));
        let subagents = self.run.of_subagent_in(&cwd);
        let run = subagents.as_ref().unwrap_or(&self.run);
        let (mut findings, mut floor) = (Vec::new(), false);
        for part in call.parts() {
            let mut paths = Resolver::new(disk);
            let steps = analysis::steps(&part, &self.run, &mut paths);
            let on_floor = floor::findings(&steps, &self.run, &mut paths);
            floor |= !on_floor.is_empty();
            findings.extend(on_floor);
            findings.extend(layers::findings(&self.layers, run, &part, &steps, &mut paths));
        }
        for finding in &mut findings {
            let asks = finding.level == Level::AskFirst && finding.basis != Basis::Floor;
            if asks && granted.contains(&finding.rule) {
                finding.level = Level::Notify;
            }
        }
        let counted = findings.iter().rev().filter(|finding| finding.basis.counts());
        let strictest = counted.clone().max_by_key(|finding| (finding.level, finding.basis));
        let ruling = strictest.map_or(Ruling::new(Level::Notify, None, None), Finding::ruling);
        let asking = counted.filter(|it| it.level == Level::AskFirst && it.level == ruling.level);
        let timeout = Timeout::strictest(asking.filter_map(|finding| finding.timeout));
        Verdict { ruling: Ruling { floor, timeout, ..ruling }, findings }
    }

    /// Returns the floor's ruling alone, or `None` if the floor does not apply to the call.
    pub fn floor(&self, call: &ToolCall, disk: &dyn Disk) -> Option<Ruling> {
        call.parts().iter().find_map(|part| {
            let mut paths = Resolver::new(disk);
            let steps = analysis::steps(part, &self.run, &mut paths);
            floor::findings(&steps, &self.run, &mut paths).first().map(Finding::ruling)
        })
    }
}

//! Ten ports for each run, which no other run of this user has.

use std::fs::{self, File};
use std::io;
use std::net::{Ipv4Addr, TcpListener};
use std::ops::Range;

use baton_config::Home;
use baton_core::failure::{Context, Failure};
use baton_core::ids::RunId;

const PER_RUN: u16 = 10;
/// Above the usual ports of development servers, and below Kubernetes' and the kernel's own.
const PORTS: Range<u16> = 20_000..30_000;

/// The first of the run's ports. The state's `ports` lists them, the run that started last at the end.
pub fn claim(home: &Home, run: RunId) -> Result<u16, Failure> {
    let file = home.state.join("ports");
    let failed = format!("could not note the run's ports in {}", file.display());
    let lock = File::create(file.with_extension("lock")).context(&failed)?;
    lock.lock().context(&failed)?;
    let before = match fs::read(&file) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => String::new(),
        read => String::from_utf8_lossy(&read.context(&failed)?).into_owned(),
    };
    let mut claims: Vec<(u16, RunId)> = before.lines().filter_map(parse).collect();
    let has_keeper = |run| baton_platform::lock::is_held(&home.run(run).keeper_lock());
    // Another user's runs, which are not listed, most likely start from elsewhere.
    let start = uuid::Uuid::new_v4().as_u128() as usize;
    let port = choose(&mut claims, run, start, is_unused, has_keeper).ok_or_else(|| {
        Failure::new(format!("no ten ports from {} to {} are free", PORTS.start, PORTS.end - 1))
            .hint("end some of the runs in `lk status`")
    })?;
    let after: String = claims.iter().map(|(port, run)| format!("{port} {run}\n")).collect();
    if after != before {
        let new = file.with_extension("new");
        fs::write(&new, after).and_then(|()| fs::rename(&new, &file)).context(&failed)?;
    }
    Ok(port)
}

fn parse(line: &str) -> Option<(u16, RunId)> {
    let (port, run) = line.split_once(' ')?;
    Some((port.parse().ok().filter(|port| PORTS.contains(port))?, run.parse().ok()?))
}

/// The run's own ports, else some that were never given, else those of the run that has rested longest.
fn choose(
    claims: &mut Vec<(u16, RunId)>,
    run: RunId,
    start: usize,
    is_unused: impl Fn(u16) -> bool,
    has_keeper: impl Fn(RunId) -> bool,
) -> Option<u16> {
    let mut unclaimed: Vec<u16> = PORTS.step_by(PER_RUN.into()).collect();
    unclaimed.retain(|port| claims.iter().all(|(claimed, _)| claimed != port));
    let start = start.checked_rem(unclaimed.len()).unwrap_or(0);
    unclaimed.rotate_left(start);
    let resting = claims.iter().filter(|(_, owner)| !has_keeper(*owner)).map(|(port, _)| *port);
    let own = claims.iter().find(|(_, owner)| *owner == run).map(|(port, _)| *port);
    let port = own.or_else(|| unclaimed.into_iter().chain(resting).find(|it| is_unused(*it)))?;
    claims.retain(|(claimed, _)| *claimed != port);
    claims.push((port, run));
    Some(port)
}

fn is_unused(first: u16) -> bool {
    let is_in_use = |port| {
        let bound = TcpListener::bind((Ipv4Addr::LOCALHOST, port));
        bound.is_err_and(|error| error.kind() == io::ErrorKind::AddrInUse)
    };
    !(first..first + PER_RUN).any(is_in_use)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ports_that_are_claimed_or_in_use_are_passed_over_and_a_run_keeps_its_own() {
        let mut claims = vec![(20_000, RunId(1))];
        assert_eq!(choose(&mut claims, RunId(2), 0, |port| port != 20_010, |_| true), Some(20_020));
        assert_eq!(choose(&mut claims, RunId(1), 7, |_| false, |_| true), Some(20_000));
        assert_eq!(claims, [(20_020, RunId(2)), (20_000, RunId(1))]);
    }

    #[test]
    fn when_all_are_claimed_those_of_the_oldest_run_without_a_keeper_pass_on() {
        let mut claims: Vec<_> = PORTS.step_by(10).zip((1..).map(RunId)).collect();
        assert_eq!(choose(&mut claims, RunId(5_000), 3, |_| true, |_| true), None);
        let chosen = choose(&mut claims, RunId(5_000), 3, |_| true, |run| run == RunId(1));
        assert_eq!((chosen, claims.len()), (Some(20_010), 1_000));
    }

    #[test]
    fn a_port_that_somebody_listens_on_is_in_use() {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
        assert!(!is_unused(listener.local_addr().unwrap().port() - 9));
    }
}

//! `lk untrust`.

use baton::output;
use baton_config::Home;
use baton_core::failure::Failure;
use baton_core::project::Project;

pub fn run(home: &Home, project: &Project) -> Result<(), Failure> {
    output::line(match baton_config::untrust(home, project)? {
        true => {
            "Trust withdrawn. In runs that start from now on, this project's policy can only tighten."
        }
        false => "This project was not trusted.",
    });
    Ok(())
}

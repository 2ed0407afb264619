//! `lk init`: a starter `.loopkeep/` that changes nothing until somebody edits it.

use std::fs::{self, File};
use std::io::{ErrorKind, Write};

use baton::output;
use baton_config::{CONFIG, LOCAL_POLICY, POLICY, project_folder};
use baton_core::failure::{Context, Failure};
use baton_core::project::Project;
use baton_core::text;

pub fn run(project: &Project) -> Result<(), Failure> {
    let folder = project_folder(project);
    fs::create_dir_all(&folder).context(format_args!("could not create {}", folder.display()))?;
    let ignored = format!("{LOCAL_POLICY}\n");
    let starters = [
        (POLICY, include_str!("starter/policy.yaml")),
        (CONFIG, include_str!("starter/config.yaml")),
    ];
    for (name, content) in
        starters.into_iter().chain(project.is_git().then_some((".gitignore", ignored.as_str())))
    {
        let file = folder.join(name);
        let done =
            match File::create_new(&file).and_then(|mut new| new.write_all(content.as_bytes())) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => "kept",
                written => written
                    .map(|()| "created")
                    .context(format_args!("could not write {}", file.display()))?,
            };
        output::line(format_args!("{done} {}", text::one_line(&file.to_string_lossy())));
    }
    output::progress("Try a rule with: lk policy explain bash --command 'git push'");
    Ok(())
}

//! Packages, images and releases, and the tasks that are named for such things.

use crate::builtin::row::Condition::{Flag, Has, Is, NoDryRun, NoFlag, Test};
use crate::builtin::row::{Row, row};
use crate::builtin::rule::{CLOUD, DATABASE, DEPLOY, PUBLISH};
use crate::builtin::tasks::{RUNNERS, changes_infrastructure, deploys, erases_data, publishes};

#[rustfmt::skip]
pub(super) const ROWS: &[Row] = &[
    row(PUBLISH, "npm pnpm yarn bun deno lerna changeset jsr rush", &[Is("publish|pub|unpublish|deprecate, npm publish"), NoDryRun], "npm --tag next publish", "npm publish --dry-run"),
    row(PUBLISH, "npm pnpm yarn", &[Is("dist-tag|tag|owner|team|org|token add|rm|remove|set|create|destroy|revoke, access set|grant|revoke|public|restricted")], "npm dist-tag add a@1 latest", "npm dist-tag ls a"),
    row(PUBLISH, "lerna", &[Is("version"), NoFlag("--no-push")], "lerna version patch", "lerna version --no-push"),
    row(PUBLISH, "cargo", &[Is("publish|yank|release|smart-release, workspaces|ws publish"), NoDryRun], "cargo +stable publish", "cargo -q test publish"),
    row(PUBLISH, "cargo gem", &[Is("owner"), Flag("-a -r --add --remove")], "cargo owner --add x", "cargo owner --list"),
    row(PUBLISH, "uv poetry hatch flit pdm rye maturin twine vsce ovsx cabal stack conan anaconda luarocks wasm-pack expo buf hf huggingface-cli",
        &[Is("publish|unpublish|upload|push"), NoDryRun], "twine upload dist/a.whl", "twine check dist/a.whl"),
    row(PUBLISH, "setup.py", &[Has("upload register")], "python setup.py sdist upload", "python setup.py sdist"),
    row(PUBLISH, "gem nuget dotnet pod dart flutter helm choco dvc oras", &[Is("push|yank|cm-push, nuget|trunk|repo push|delete, pub publish"), NoDryRun], "dotnet nuget push a.nupkg", "dotnet publish -c Release"),
    row(PUBLISH, "docker podman buildah nerdctl docker-compose", &[Is("push, image|compose|manifest push, buildx imagetools create")], "docker --config c image push a", "docker pull push"),
    row(PUBLISH, "docker podman nerdctl", &[Is("build|buildx|compose"), Flag("--push")], "docker buildx build --push .", "docker buildx build --pull ."),
    row(PUBLISH, "docker podman nerdctl", &[Is("build|buildx"), Test(|command| command.values("-o --output").any(|to| to.contains("type=registry") || to.contains("push=true")))],
        "docker buildx build -o type=registry .", "docker buildx build -o type=local,dest=out ."),
    row(PUBLISH, "fastlane", &[Has("deliver supply pilot beta testflight appstore")], "fastlane ios beta", "fastlane scan"),
    row(DEPLOY, "cargo", &[Is("lambda|shuttle|spin deploy")], "cargo lambda deploy", "cargo lambda build"),
    row(PUBLISH, "skopeo crane ko", &[Is("copy|cp|push|delete|sync|tag|publish|apply")], "crane delete r.test/a", "crane ls r.test/a"),
    row(PUBLISH, "semantic-release release-it np gh-pages", &[NoDryRun], "semantic-release", "semantic-release --dry-run"),
    row(PUBLISH, "goreleaser jreleaser release-plz", &[Is("release|full-release|publish, $"), NoFlag("--snapshot")], "goreleaser release", "goreleaser release --snapshot"),
    row(PUBLISH, "mvn mvnw gradle gradlew", &[Has("jib jib:build")], "mvn compile jib:build", "mvn compile jib:dockerBuild"),
    row(DEPLOY, "mkdocs docusaurus hugo hexo ng mike", &[Is("gh-deploy|deploy")], "mkdocs gh-deploy", "mkdocs build"),

    row(PUBLISH, RUNNERS, &[Test(publishes)], "./gradlew publishToSonatype", "./gradlew publishToMavenLocal assembleRelease"),
    row(DEPLOY, RUNNERS, &[Test(deploys)], "turbo run build deploy", "turbo run test --filter deploy"),
    row(DATABASE, RUNNERS, &[Test(erases_data)], "mix ecto.drop", "mix ecto.gen.migration drop_db"),
    row(CLOUD, RUNNERS, &[Test(changes_infrastructure)], "just tf-apply", "just tf-plan"),
];

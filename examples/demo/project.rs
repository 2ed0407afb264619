//! The project that the demo works on: a Python package with two bugs, and a test for each.

use baton_testkit::{Scene, SceneBuilder};

pub const BILL: &str = "fairshare/bill.py";
pub const MONEY: &str = "fairshare/money.py";
const NAME: &str = "You";
const EMAIL: &str = "you@example.invalid";

pub fn fairshare() -> SceneBuilder {
    Scene::builder()
        .folder("fairshare")
        // A landing is the person's own commit.
        .env("GIT_AUTHOR_NAME", NAME)
        .env("GIT_AUTHOR_EMAIL", EMAIL)
        .env("GIT_COMMITTER_NAME", NAME)
        .env("GIT_COMMITTER_EMAIL", EMAIL)
        .file("README.md", "# fairshare\n\nSplits a bill. Test it with `python3 -m unittest`.\n")
        .file(".gitignore", "__pycache__/\n")
        .file("fairshare/__init__.py", "")
        .file(BILL, include_str!("project/fairshare/bill.py"))
        .file(MONEY, include_str!("project/fairshare/money.py"))
        .file("tests/__init__.py", "")
        .file("tests/test_bill.py", include_str!("project/tests/test_bill.py"))
        .file("tests/test_money.py", include_str!("project/tests/test_money.py"))
}

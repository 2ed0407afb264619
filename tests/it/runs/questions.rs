//! The engine's own question tool, with several questions at once.

use baton_testkit::{Reply, Scene, json, tool};

use super::support::{Run, assert_has};

pub fn two_questions(second: &str, description: &str) -> Reply {
    let option = |label, description| json!({ "label": label, "description": description });
    let indent = [option("tabs", description), option("spaces", "As in the Python files")];
    let systems = [option("Linux", "What CI runs"), option("macOS", "")];
    tool(
        "AskUserQuestion",
        json!({ "questions": [
            { "question": "Indent how?", "header": "Indent", "multiSelect": false, "options": indent },
            { "question": second, "header": "Systems", "multiSelect": true, "options": systems },
        ]}),
    )
}

#[test]
fn each_question_shows_its_descriptions_and_takes_its_own_answer() {
    let scene = Scene::new();
    scene.model.script(["Indent how?", "Build where?"].map(|it| two_questions(it, "As in Go")));
    let run = Run::start(&scene, "Ask.");
    let seq = run.wait_for_item("question");

    let shown = scene.lk(["inbox", &seq]).ok().stdout;
    assert_has(&shown, &["- tabs: As in Go\n", "2. [Systems] Build where?", "ANSWER1 ANSWER2`"]);
    let questions = &scene.lk(["inbox", &seq, "--json"]).json()["questions"];
    let options = json!([
        { "label": "Linux", "description": "What CI runs" },
        { "label": "macOS", "description": null },
    ]);
    assert_eq!(
        questions[1],
        json!({ "text": "Build where?", "header": "Systems", "options": options, "multiple": true })
    );
    let answer = |texts: &[&str]| scene.lk(["answer", &seq]).args(texts).run();
    answer(&["tabs"]).exits(1).says("has 2 questions");
    answer(&["tabs", " "]).exits(1).says("question 2 is empty");
    answer(&["tabs", "Linux", "macOS"]).exits(2).says("in quotes");
    answer(&["-4 spaces", "Linux, macOS"]).ok();

    run.completes();
    let results = scene.model.last().tool_results();
    assert!(results[0].is_error, "the engine refuses two questions with one text");
    assert_has(&results[1].text, &[r#"how?"="-4 spaces""#, r#"where?"="Linux, macOS""#]);
}

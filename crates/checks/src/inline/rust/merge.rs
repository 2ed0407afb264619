//! Editing one version of a Rust file, the found one, until its tests are those of the wanted one.

use std::collections::HashMap;
use std::ops::Range;

use super::attributes::{Attribute, test_words};
use super::imports::{Import, bound_names, imports};
use super::outline::{Header, Node, Scope};
use super::tokens::normalized;
use crate::inline::edits::Edits;

pub fn merge((source, wanted): (&str, &Scope), (target, found): (&str, &Scope)) -> String {
    let nodes = wanted.descendants();
    let members = nodes.iter().filter(|node| matches!(node.keyword, "struct" | "enum"));
    let members = members.filter_map(|node| node.body()).flat_map(|body| &body.nodes);
    let mut merge = Merge {
        source,
        target,
        edits: Edits::new(target),
        test_members: members.filter(|node| node.is_test).map(|node| node.name.clone()).collect(),
        orphans: Vec::new(),
    };
    merge.scope(Some(wanted), found, true);
    if cfg_macro_words(wanted).is_empty() {
        cfg_macro_words(found).into_iter().for_each(|word| merge.edits.replace(word, "any()"));
    }
    for example in merge.orphans {
        let placeholder = format!("\n{example}\n#[cfg(doctest)]\nconst _: () = ();\n");
        merge.edits.insert(target.len(), placeholder);
    }
    merge.edits.apply()
}

struct Merge<'a> {
    /// The wanted text.
    source: &'a str,
    /// The found text.
    target: &'a str,
    edits: Edits<'a>,
    /// The wanted test-only fields and variants, which every constructor and `match` must name.
    test_members: Vec<String>,
    /// The wanted examples whose items are gone.
    orphans: Vec<String>,
}

impl Merge<'_> {
    fn scope(&mut self, wanted: Option<&Scope>, found: &Scope, holds_items: bool) {
        let nodes = wanted.map_or(&[][..], |wanted| &wanted.nodes);
        self.header(wanted.map(|wanted| &wanted.header), &found.header);
        let is_list = found.is_list || wanted.is_some_and(|wanted| wanted.is_list);
        let partners = pair(nodes, &found.nodes);
        let is_new = |at: &usize| !partners.contains(&Some(*at));
        let mut new: Vec<_> =
            (0..found.nodes.len()).filter(is_new).map(|at| &found.nodes[at]).collect();

        let (mut previous, mut added_at) = (None, None);
        for (at, (node, partner)) in nodes.iter().zip(&partners).enumerate() {
            if let Some(partner) = partner.map(|at| &found.nodes[at]) {
                self.node(node, partner, is_list);
                previous = Some(partner);
            } else if let Some(text) = self.missing(node, found, &mut new, is_list) {
                let is_last = holds_items && partners[at..].iter().all(Option::is_none);
                let (at, before) = match previous {
                    _ if is_last => (found.end, ""),
                    None => (found.header.end, ""),
                    Some(node) if is_list && !node.ends_with(",") => (node.range().end, ","),
                    Some(node) if is_tail(node, found) && !is_list => (node.range().start, ""),
                    Some(node) => (node.range().end, ""),
                };
                // One comma serves all that is added at the end of a list.
                let before = if added_at.replace(at) == Some(at) { "" } else { before };
                self.edits.insert(at, format!("{before}\n{text}\n"));
            }
        }
        for node in new {
            if !node.is_test {
                let has_double = nodes.iter().any(|test| test.is_test && test.is_named_like(node));
                if !has_double {
                    self.header(None, &node.header);
                }
                node.scopes.iter().for_each(|scope| self.scope(None, scope, false));
            } else if !(node.keyword.is_empty() && self.test_members.contains(&node.name)) {
                self.edits.remove(node.range());
            }
        }
        for Import { path, .. } in wanted.map(|w| moved_imports(w, found)).unwrap_or_default() {
            let import = format!("\n#[cfg(test)]\n#[allow(unused_imports)]\nuse {path};\n");
            self.edits.insert(found.header.end, import);
        }
    }

    fn node(&mut self, wanted: &Node, found: &Node, is_list: bool) {
        if wanted.is_test {
            if wanted.fingerprint != found.fingerprint {
                self.edits.replace(found.range(), self.text(wanted, is_list));
            }
            return;
        }
        let holds_items = matches!(found.keyword, "mod" | "impl" | "trait");
        if !holds_items && wanted.fingerprint == found.fingerprint {
            return;
        }
        self.header(Some(&wanted.header), &found.header);
        if wanted.keyword == "mod" && found.body().is_none() {
            // The module has moved to a file of its own, so its tests go beside it.
            let module = format!("{}::*", found.name);
            if let Some(tests) =
                self.module_of_tests(wanted, &format!("{}_tests", found.name), &module)
            {
                self.edits.insert(found.range().end, format!("\n{tests}\n"));
            }
            return self.keep_inner_examples(wanted);
        }
        // Scopes are matched from the end, where the body is.
        let mut scopes = wanted.scopes.iter().rev();
        for scope in found.scopes.iter().rev() {
            self.scope(scopes.next(), scope, holds_items);
        }
    }

    /// Gives a header the wanted examples, and the wanted conditions on tests.
    fn header(&mut self, wanted: Option<&Header>, found: &Header) {
        let marker = if found.inner { "//!" } else { "///" };
        let comments = |header: &Header| -> Vec<String> {
            header.examples.iter().map(|example| example.comment(marker)).collect()
        };
        if let Some(examples) = wanted.map(comments).filter(|wanted| *wanted != comments(found)) {
            let mut examples = examples.into_iter();
            for old in &found.examples {
                self.edits.replace(old.range.clone(), examples.next().unwrap_or_default() + "\n");
            }
            // At the start, no fence that the prose leaves open can swallow them.
            examples.for_each(|new| self.edits.insert(found.start, format!("{new}\n{marker}\n")));
        }

        let wanted: Vec<&Attribute> = wanted.into_iter().flat_map(Header::switches).collect();
        let same = |one: &Attribute, other: &Attribute| one.normalized() == other.normalized();
        for switch in found.switches().filter(|new| !wanted.iter().any(|old| same(old, new))) {
            if switch.is_decided() {
                self.edits.remove(switch.range.clone());
            } else {
                test_words(switch.tokens).into_iter().for_each(|w| self.edits.replace(w, "any()"));
            }
        }
        for switch in wanted.iter().filter(|old| !found.switches().any(|new| same(old, new))) {
            self.edits.insert(found.start, format!("{}\n", &self.source[switch.range.clone()]));
        }
    }

    fn text(&self, node: &Node, is_list: bool) -> String {
        let comma = if is_list && !node.ends_with(",") { "," } else { "" };
        format!("{}{comma}", &self.source[node.range()])
    }

    /// The text to add for a wanted node that has no partner. A node of `new` that would collide
    /// with it is dealt with here, and taken from that list.
    fn missing(
        &mut self,
        node: &Node,
        found: &Scope,
        new: &mut Vec<&Node>,
        is_list: bool,
    ) -> Option<String> {
        if !node.is_test {
            self.keep_examples(node);
            return self.tests_of_removed(node);
        }
        if node.keyword == "use" {
            return self.import(node, found);
        }
        let collides = |other: &&Node| {
            let declares = is_list || !bound_names(node).is_empty() || node.name.contains(" for ");
            declares
                && other.is_named_like(node)
                && !other.header.switches().any(Attribute::is_decided)
        };
        if let Some(at) = new.iter().position(|other| !other.is_test && collides(other)) {
            let other = new.remove(at);
            let is_conditional = other.header.attributes.iter().any(Attribute::is_cfg);
            if node.has_test_fn() || (is_conditional && other.scopes.is_empty()) {
                self.edits.replace(other.range(), self.text(node, is_list));
                return None;
            }
            // What was only for tests is ordinary code now, which other builds need.
            let same = normalized(node.code) == normalized(other.code);
            if is_list || (same && !is_conditional) {
                return None;
            }
            let outside_tests = format!("#[cfg(not(test))]\n{}", &self.target[other.range()]);
            self.edits.replace(other.range(), outside_tests);
        }
        Some(self.text(node, is_list))
    }

    /// A test-only `use`, less the names that the found code now has in every build.
    fn import(&self, node: &Node, found: &Scope) -> Option<String> {
        let always = found.nodes.iter().filter(|n| !n.is_test && n.header.switches().count() == 0);
        let taken: Vec<String> = always.flat_map(bound_names).collect();
        let (kept, dropped): (Vec<_>, Vec<_>) =
            imports(node).into_iter().partition(|import| !taken.contains(&import.name));
        if dropped.is_empty() {
            return Some(self.text(node, false));
        }
        let header = &self.source[node.header.start..node.code[0].start];
        let lines: Vec<_> = kept.iter().map(|it| format!("{header}use {};", it.path)).collect();
        (!lines.is_empty()).then(|| lines.join("\n"))
    }

    /// The tests inside a module or an `impl` that is gone, in a new one.
    fn tests_of_removed(&self, node: &Node) -> Option<String> {
        match node.keyword {
            "mod" => self.module_of_tests(node, &node.name, "*"),
            "impl" if !node.name.contains(" for ") && self.target.contains(&node.name) => {
                let (tests, signature) = (self.tests_inside(node), node.signature());
                let signature = &self.source[signature.first()?.start..signature.last()?.end()];
                (!tests.is_empty()).then(|| format!("{signature} {{\n{tests}\n}}"))
            }
            _ => None,
        }
    }

    /// A module with the tests of `node`, which imports `glob` from its parent.
    fn module_of_tests(&self, node: &Node, name: &str, glob: &str) -> Option<String> {
        let import = format!("#[allow(unused_imports)]\nuse super::{glob};");
        let tests = node.has_test_fn().then(|| self.tests_inside(node))?;
        Some(format!("#[cfg(test)]\nmod {name} {{\n{import}\n{tests}\n}}"))
    }

    fn tests_inside(&self, node: &Node) -> String {
        let tests = node.body().into_iter().flat_map(|body| &body.nodes).filter_map(|inner| {
            if inner.is_test { Some(self.text(inner, false)) } else { self.tests_of_removed(inner) }
        });
        tests.collect::<Vec<_>>().join("\n")
    }

    fn keep_examples(&mut self, node: &Node) {
        if !node.is_test {
            self.orphans.extend(node.header.examples.iter().map(|it| it.comment("///")));
            self.keep_inner_examples(node);
        }
    }

    fn keep_inner_examples(&mut self, node: &Node) {
        for scope in &node.scopes {
            self.orphans.extend(scope.header.examples.iter().map(|it| it.comment("///")));
            scope.nodes.iter().for_each(|node| self.keep_examples(node));
        }
    }
}

/// Finds each wanted node's place among the found ones, by ever looser likeness.
fn pair(wanted: &[Node], found: &[Node]) -> Vec<Option<usize>> {
    let likenesses: [fn(&Node) -> Option<String>; 4] = [
        |node| Some(normalized(node.signature()) + &node.fingerprint),
        |node| Some(normalized(node.signature())),
        |node| Some(node.name.clone()),
        // A renamed item is known by its tests.
        |node| Some(node.fingerprint.clone()).filter(|tests| !tests.is_empty()),
    ];
    let mut partners = vec![None; wanted.len()];
    let mut taken = vec![false; found.len()];
    for likeness in likenesses {
        let key = |node: &Node| Some((node.is_test, node.keyword.to_owned(), likeness(node)?));
        let mut free = HashMap::<_, Vec<usize>>::new();
        for (at, node) in found.iter().enumerate().rev().filter(|(at, _)| !taken[*at]) {
            free.entry(key(node)).or_default().push(at);
        }
        free.remove(&None);
        for (node, partner) in wanted.iter().zip(&mut partners).filter(|(_, it)| it.is_none()) {
            *partner = free.get_mut(&key(node)).and_then(Vec::pop);
            partner.iter().for_each(|&at| taken[at] = true);
        }
    }
    partners
}

/// Whether the node may be the value of its block, which nothing can follow.
fn is_tail(node: &Node, scope: &Scope) -> bool {
    let is_last = scope.nodes.last().is_some_and(|last| last.range() == node.range());
    is_last && node.keyword.is_empty() && !node.ends_with(";")
}

/// The wanted imports that the found code has moved into its tests, once only they needed them.
fn moved_imports(wanted: &Scope, found: &Scope) -> Vec<Import> {
    let mut moved: Vec<_> = wanted.nodes.iter().filter(|n| !n.is_test).flat_map(imports).collect();
    if moved.is_empty() || wanted.fingerprint() == found.fingerprint() {
        return Vec::new();
    }
    let tests = found.nodes.iter().filter(|node| node.is_test);
    let inside = tests.clone().filter_map(Node::body).flat_map(|body| &body.nodes);
    let in_tests: Vec<_> = tests.chain(inside).flat_map(imports).collect();
    let kept: Vec<_> = found.nodes.iter().filter(|n| !n.is_test).flat_map(bound_names).collect();
    moved.retain(|import| in_tests.contains(import) && !kept.contains(&import.name));
    moved
}

/// The places where code outside the tests asks `cfg!(test)`.
fn cfg_macro_words(scope: &Scope) -> Vec<Range<usize>> {
    let mut words = Vec::new();
    for node in scope.nodes.iter().filter(|node| !node.is_test) {
        for call in node.code.windows(3) {
            if call[0].text == "cfg" && call[1].text == "!" {
                words.extend(test_words(&call[2].children));
            }
        }
        words.extend(node.scopes.iter().flat_map(cfg_macro_words));
    }
    words
}

//! Generates shell lines. No piece names a path outside the current folder, and every loop ends.

pub const STUBS: [&str; 2] = ["ra", "rb"];
/// The only other programs that a line can find.
pub const TOOLS: [&str; 6] = ["bash", "cat", "env", "nice", "timeout", "xargs"];

#[rustfmt::skip]
const LITERALS: &[&str] = &[
    "a", "b", "-c", "k=v", "'p q'", "\"p q\"", "p\\ q", "''", "\"\"", "\\a", "'\\'", "\"\\\"\"", "\"\\a\"",
    "\"\\$x\"", "'$x'", "\\$x", "$'\\x61\\142'", "$'p\\tq'", "$'\\''", "$\"a\"", "\\\na", "a#b", "\"'\"", "';'",
    "\\;", "'#'", "é", "{a,b}", "{a,{b,c}}", "{{a,b},c}", "{a}", "{a,'b,c'}", "'{a,b}'", "\\{a,b\\}", "{a,b}{c,d}",
];

#[rustfmt::skip]
const EXPANSIONS: &[&str] = &[
    "$x", "$y", "\"$x\"", "\"$y\"", "${x}", "\"<$x>\"", "${x:-d}", "${x:-d e}", "${x:-\"d e\"}", "\"${x-$y}\"",
    "${x:=n}", "${x%a}", "${x#a}", "${x:+s}", "{$x,b}", "$1", "\"$2\"", "\"$@\"", "$@", "\"$*\"", "$z", "\"${z[@]}\"",
    "\"${z[*]}\"", "${z[1]}", "$(echo a b)", "\"$(echo a b)\"", "`echo a`", "$(echo a; echo b)", "$(echo $x)",
    "$(printf '%s\\n' a b)", "$(printf %s a b)", "$(echo -n a; echo b)", "$(false || echo a)", "$(cat <<< $x)",
];

#[rustfmt::skip]
const CHANGES: &[&str] = &[
    "x=%w", "x=%w", "y=%w", "x=%s", "x='%s a'", "x=", "x+=b", "x=a,b", "export x=%w", "declare y=%w", "unset x",
    "z=(%w %w)", "z=(%s a)", "z+=(%w)", "set -- %w %w", "set -- %w", "set a b", "shift", "IFS=,",
    "read x <<< %w", "read -r x y <<< 'a b'", "printf -v x %%s %w", "true", "false",
];

#[rustfmt::skip]
const COMMANDS: &[&str] = &[
    "%s %w", "%s %w %w", "%s %w %w", "%s $x $y", "$x %s %w", "${x:-%s} %w", "$z %w", "x=%w %s %w", "%s %w >out 2>&1 %w", ">out %s %w",
    "env k=v %s %w", "command %s %w", "nice -n 1 timeout 9 %s %w", "time %s %w", "! %s %w", "f %w %w", "%s \"$(%s %w)\"",
    "echo a %w | xargs %s", "echo a b | xargs -n1 %s", "echo %w | xargs -I@ %s @", "echo \"'a'\" | xargs %s", "cat <(%s %w)",
    "bash -c '%s \"$1\" $x' _ %w", "eval %s a $x",
];

#[rustfmt::skip]
const COMPOUNDS: &[&str] = &[
    "%l; %l", "%l\n%l", "%l && %l", "%l || %l", "%l && %l || %l", "{ %l; } | { %l; }", "( %l )", "{ %l; }", "{ %l; } & wait",
    "if %l; then %l; fi", "if %l; then %l; else %l; fi", "if false; then %l; elif %l; then %l; else %l; fi",
    "for x in %w %w; do %l; done", "for i in 1 2 3; do %l; %l; done", "for x in a b; do for y in c d; do %l; done; done",
    "while read x; do %l; done <<< %w", "case %w in a) %l;& b) %l;; *) %l;; esac", "f() { %s $x \"$1\"; y=f; }; %l; f %w",
    "eval %q", "bash -c %q", "echo %q | bash", "{ bash <<'E'\n%c\nE\n}", "{ cat <<E\n$(%c)\nE\n}", "{ %l # ; rb\n}", "[[ -n $(%c) ]]",
];

pub struct Generator(fastrand::Rng);

impl Generator {
    pub fn new(seed: u64) -> Self {
        Self(fastrand::Rng::with_seed(seed))
    }

    pub fn literal_command(&mut self) -> String {
        let words = (0..3).map(|_| self.pick(LITERALS).to_owned() + self.pick(LITERALS));
        format!("ra {}", words.collect::<Vec<_>>().join(" "))
    }

    pub fn line(&mut self) -> String {
        self.fill("%v; %l; %l; %c", 2)
    }

    fn pick(&mut self, pieces: &[&'static str]) -> &'static str {
        pieces[self.0.usize(..pieces.len())]
    }

    fn word(&mut self) -> String {
        let count = if self.0.u8(..4) == 0 { 2 } else { 1 };
        let mut piece = || {
            let pieces = if self.0.bool() { LITERALS } else { EXPANSIONS };
            self.pick(pieces)
        };
        (0..count).map(|_| piece()).collect()
    }

    /// Fills in a `%s`tub, a `%w`ord, a `%c`ommand, a change of a `%v`ariable, a `%l`ist or a
    /// `%q`uoted list.
    fn fill(&mut self, template: &str, depth: usize) -> String {
        let mut text = String::new();
        let mut chars = template.chars();
        while let Some(c) = chars.next() {
            let pieces = match chars.clone().next().filter(|_| c == '%') {
                Some('l') if depth > 0 && self.0.bool() => COMPOUNDS,
                Some('l') if self.0.bool() => CHANGES,
                Some('l' | 'c') => COMMANDS,
                Some('v') => CHANGES,
                Some('s') => &STUBS,
                Some(kind) => {
                    chars.next();
                    text += &match kind {
                        'w' => self.word(),
                        'q' => format!("'{}'", self.fill("%l", depth).replace('\'', r"'\''")),
                        other => other.to_string(),
                    };
                    continue;
                }
                None => {
                    text.push(c);
                    continue;
                }
            };
            chars.next();
            let piece = self.pick(pieces);
            text += &self.fill(piece, depth.saturating_sub(1));
        }
        text
    }
}

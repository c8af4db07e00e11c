//! A seeded random protocol in rounds, as Rust source.

use fastrand::Rng;

const SIGNS: [&str; 7] = [">", ">", ">", ">=", ">=", "<", "=="];

struct Writer {
    random: Rng,
    has_faults: bool,
    /// What the round that is being written can hear.
    messages: &'static [&'static str],
}

impl Writer {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())]
    }

    fn local(&mut self, process: &str) -> String {
        let tests = [
            "@.vote",
            "!@.vote",
            "@.choice == Some(true)",
            "@.choice == Some(false)",
            "@.choice.is_some()",
            "@.choice == Some(!@.vote)",
        ];
        self.pick(&tests).replace('@', process)
    }

    fn count(&mut self) -> String {
        let message = self.pick(self.messages);
        match self.random.u8(..6) {
            0 => "heard.total()".into(),
            1 => format!("heard.count(|m| m != {message})"),
            _ => format!("heard[{message}]"),
        }
    }

    fn threshold(&mut self, count: &str) -> String {
        let with_faults = [
            "# ? group.f",
            "# ? group.n - group.f",
            "2 * # ? group.n + group.f",
            "# ? 2 * group.f + 1",
        ];
        let without = [
            "2 * # ? group.n",
            "3 * # ? 2 * group.n",
            "# ? group.n / 2",
            "# ? (2 * group.n + 1) / 3",
            "# ? group.n - 1",
            "# ? 1",
        ];
        let form = if self.has_faults && self.random.bool() {
            self.pick(&with_faults)
        } else {
            self.pick(&without)
        };
        form.replace('?', self.pick(&SIGNS)).replace('#', count)
    }

    fn test(&mut self, depth: u32) -> String {
        let count = self.count();
        match self.random.u8(..8) {
            0 | 1 if depth > 0 => format!(
                "({} {} {})",
                self.test(depth - 1),
                self.pick(&["&&", "||"]),
                self.test(depth - 1)
            ),
            2 => format!("({})", self.local("self")),
            3 => format!("({count} {} {})", self.pick(&SIGNS), self.count()),
            _ => format!("({})", self.threshold(&count)),
        }
    }

    fn statement(&mut self, depth: u32) -> String {
        let value = self.test(0);
        let value = self.pick(&["true", "false", "self.vote", "coin", &value, &value]).to_owned();
        match self.random.u8(..12) {
            0..8 if depth > 0 => format!(
                "if {} {{ {} {} }}",
                self.test(1),
                self.statement(0),
                self.statement(depth - 1)
            ),
            8 => format!("require!({});", self.test(1)),
            0..5 | 9 => format!("self.vote = {value};"),
            _ => format!("self.choice = {}.then_some({value}).or(self.choice);", self.test(0)),
        }
    }

    fn round(&mut self, number: usize) -> String {
        let (ty, sent);
        (ty, sent, self.messages) = match self.random.u8(..3) {
            0 => ("Option<bool>", "self.choice", &["None", "Some(true)", "Some(false)"][..]),
            _ => ("bool", "self.vote", &["true", "false"][..]),
        };
        format!(
            "        pub fn send{number}(&self) -> {ty} {{ {sent} }}
        #[round({number}, send = send{number})]
        pub fn round{number}(&mut self, heard: &Counts<{ty}>, group: &Group, coin: bool) {{ {} }}\n",
            self.statement(2)
        )
    }
}

pub fn random(seed: u64) -> String {
    let mut random = Rng::with_seed(seed);
    let fault = random.choice(["", "", "crashed", "byzantine", "corrupted"]).unwrap_or_default();
    let mut writer = Writer { random, has_faults: !fault.is_empty(), messages: &[] };
    let group = match fault {
        "" => "#[params] pub struct Group { #[processes] n: Nat }".into(),
        _ => format!(
            "#[params] pub struct Group {{ #[processes] n: Nat, #[{fault}] f: Nat }}
    impl Group {{ #[init] pub fn new(n: Nat, f: Nat) -> Self {{ require!(n > {} * f); Self {{ n, f }} }} }}",
            writer.random.u8(1..=3)
        ),
    };
    let rounds: String =
        (1..=writer.random.usize(1..=2)).map(|number| writer.round(number)).collect();
    let vote = writer.pick(&["input", "input", "false"]);
    let [one, other, before, after] =
        ["p", "p", "self", "next"].map(|process| writer.local(process));
    let (share, role) = (
        writer.threshold(&format!("all.count(|p| {other})")),
        writer.pick(&["invariant", "reachable"]),
    );
    format!(
        "#[protocol]
pub mod random_{seed} {{
    use super::*;
    {group}
    #[process] pub struct Process {{ vote: bool, choice: Option<bool> }}
    impl Process {{
        #[init] pub fn new(input: bool) -> Self {{ Self {{ vote: {vote}, choice: None }} }}
{rounds}        #[invariant(step)] pub fn follows(&self, next: &Self) -> bool {{ implies!({before}, {after}) }}
        #[{role}] pub fn each(&self) -> bool {{ self.choice != Some(!self.vote) }}
    }}
    #[invariant] pub fn shares(all: &Counts<Process>, group: &Group) -> bool {{ all.count(|p| {one}) == 0 || !({share}) }}
    #[invariant] pub fn agreement(all: &Counts<Process>) -> bool {{
        all.count(|p| p.choice == Some(true)) == 0 || all.count(|p| p.choice == Some(false)) == 0
    }}
}}
"
    )
}

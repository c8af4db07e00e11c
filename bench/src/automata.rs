//! Seeded random timed automata, on which zones and the solvers have to agree.

use std::path::Path;

use anyhow::{Result, ensure};
use fastrand::Rng;
use itertools::Itertools;
use quorate::{Check, Engine, Error, Report, Verdict};

struct Generator(Rng);

impl Generator {
    fn pick<'w>(&mut self, words: &[&'w str]) -> &'w str {
        words[self.0.usize(..words.len())]
    }

    fn some(&mut self, most: usize, part: impl Fn(&mut Self) -> String) -> Vec<String> {
        (0..self.0.usize(..=most)).map(|_| part(self)).collect()
    }

    fn bound(&mut self, signs: &[&'static str]) -> [&'static str; 3] {
        [
            self.pick(&["x", "y", "z"]),
            self.pick(signs),
            self.pick(&["0", "1", "1", "2", "2", "3", "5", "n"]),
        ]
    }

    fn network(&mut self) -> String {
        let mut text = String::from(
            "system:s\nevent:a\nevent:b\nevent:c\nclock:1:x\nclock:1:y\nclock:1:z\nint:1:0:2:0:n\n",
        );
        let sync = self.pick(&["", "sync:P@b:Q@b\n", "sync:Q@b:P@c\n", "sync:P@b:Q@c?\n"]);
        for process in ["P", "Q"] {
            text += &format!("process:{process}\n");
            for (location, mark) in
                ["initial:", "labels:half", &format!("labels:{process}")].into_iter().enumerate()
            {
                let kind = if self.0.u8(..6) == 0 {
                    self.pick(&[" : urgent:", " : committed:"])
                } else {
                    ""
                };
                let invariant = self
                    .some(1, |this| this.bound(&["<", "<=", "<=", "<=", "<=", ">="]).concat())
                    .concat();
                text += &format!(
                    "location:{process}:l{location}{{{mark}{kind} : invariant:{invariant}}}\n"
                );
            }
            for edge in 0..self.0.usize(3..6) {
                let (event, [source, target]) =
                    (self.pick(&["a", "a", "b", "c"]), [(); 2].map(|()| self.0.usize(..3)));
                let (source, target) = if edge < 2 { (edge, edge + 1) } else { (source, target) };
                let most = if (process, event) == ("Q", "c") && sync.contains('?') { 0 } else { 2 };
                let guard = self.some(most, |this| match this.0.u8(..5) {
                    0 => this.pick(&["n==0", "n!=1", "n"]).into(),
                    _ => this.bound(&["<", "<=", "==", ">=", ">"]).concat(),
                });
                let effects = [
                    "x=0",
                    "x=0",
                    "y=0",
                    "y=0",
                    "z=0",
                    "x=y",
                    "y=1",
                    "z=x+1",
                    "n=(n+1)%3",
                    "n=n+1",
                    "if n>0 then y=0 end",
                ];
                let effect = self.some(2, |this| this.pick(&effects).into());
                text += &format!(
                    "edge:{process}:l{source}:l{target}:{event}{{provided:{} : do:{}}}\n",
                    guard.join("&&"),
                    effect.join(";")
                );
            }
        }
        text + sync
    }

    fn formula(&mut self, depth: u32) -> String {
        match self.0.u8(..5) {
            0..2 if depth > 0 => format!(
                "({} {} {})",
                self.pick(&["and", "or", "=>"]),
                self.formula(depth - 1),
                self.formula(depth - 1)
            ),
            2 => format!("(= n {})", self.0.u8(..3)),
            _ => {
                let [clock, sign, limit] = self.bound(&["<", "<=", "=", ">=", ">"]);
                format!("({sign} {clock} {})", limit.replace('5', "2.5"))
            }
        }
    }

    fn relation(&mut self) -> String {
        let declare = |(name, sort, key)| {
            format!(
                "(declare-const {name} {sort})(define-fun .{name} () {sort} (! {name} :{key} {name}.n))\n"
            )
        };
        let variables = [
            ("x", "Real", "nextclock"),
            ("y", "Real", "nextclock"),
            ("z", "Real", "nextclock"),
            ("n", "Int", "next"),
        ];
        let mut edges = (0..self.0.usize(3..6)).map(|edge| {
            let [x, y, z] = ["x", "y", "z"]
                .map(|clock| format!("(= {clock}.n {})", self.pick(&[clock, clock, "0"])));
            let (source, target) =
                if edge < 3 { (edge, edge + 1) } else { (self.0.usize(..4), self.0.usize(..4)) };
            format!("(and (= n {source}) {} (= n.n {target}) {x} {y} {z})", self.formula(1))
        });
        let edges = edges.join("\n");
        let [clock, sign, limit] = self.bound(&["<", "<="]);
        let parts = [
            "(= n 0) :init true".into(),
            format!("(or {edges}) :trans true"),
            format!("(=> (= n {}) ({sign} {clock} {limit})) :locinvar true", self.0.u8(..4)),
            format!("(= n {}) :urgent true", self.0.u8(..8)),
            format!("(=> (= n {}) {}) :invar-property 0", self.0.u8(2..4), self.formula(1)),
        ];
        let define = |(number, part)| format!("(define-fun d{number} () Bool (! {part}))\n");
        variables
            .map(declare)
            .into_iter()
            .chain(parts.into_iter().enumerate().map(define))
            .collect()
    }
}

/// `None` if there is no initial state.
fn check(name: &str, text: &str, engine: Engine, deadlock: bool) -> Result<Option<Report>> {
    let mut imported = quorate_formats::parse(Path::new(name), text)?;
    imported.forbid(&["P".into(), "Q".into()][..if name.ends_with("tck") { 2 } else { 0 }])?;
    let check = Check::imported(imported.model, imported.options)
        .no_certificate("only verdicts are compared");
    match check.engine(engine).deadlock(deadlock).fuel(3000).run() {
        Err(Error::EmptyFile(_)) => Ok(None),
        other => Ok(Some(other?)),
    }
}

/// Zones have to decide each one. A violation counts only once the audit has replayed it.
pub fn compare(seeds: std::ops::Range<u64>) -> Result<()> {
    let mut verdicts = Vec::new();
    for seed in seeds.clone() {
        let mut generator = Generator(Rng::with_seed(seed));
        let (name, text) = if seed % 4 == 0 {
            ("a.vmt", generator.relation())
        } else {
            ("a.tck", generator.network())
        };
        let [zones, solvers] =
            [Engine::Zones, Engine::Ic3ia].map(|engine| check(name, &text, engine, seed % 5 == 0));
        let (zones, solvers) = (zones?, solvers?);
        ensure!(
            zones.is_some() == solvers.is_some(),
            "seed {seed}: only one finds an initial state in\n{text}"
        );
        let Some((zones, solvers)) = zones.zip(solvers) else { continue };
        for (ours, theirs) in zones.findings.iter().zip(&solvers.findings) {
            let is_by_zones =
                ours.verdict != Verdict::Unknown && !zones.to_string().contains("taken over");
            ensure!(
                is_by_zones && [ours.verdict, Verdict::Unknown].contains(&theirs.verdict),
                "seed {seed}:\n{text}\n{zones}\n{solvers}"
            );
            verdicts.push(theirs.verdict.to_string());
        }
    }
    let counts = verdicts
        .into_iter()
        .sorted()
        .dedup_with_count()
        .map(|(count, verdict)| format!("{count} {verdict}"));
    println!(
        "No disagreement on {} automata. The solvers found: {}.",
        seeds.count(),
        counts.format(", ")
    );
    Ok(())
}

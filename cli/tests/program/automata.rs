//! Threshold automata from ByMC's format.

use std::collections::BTreeSet;
use std::process::Command;

use crate::{check, run_on};

/// Processes vote, and one that sees enough votes commits.
fn voting(assumptions: &str, rules: &str, specifications: &str) -> String {
    format!(
        "skel Voting {{
  shared yes, no; parameters N, T, F;
  assumptions (0) {{ {assumptions} }}
  locations (0) {{ start: [0]; voted: [1]; up: [2]; down: [3]; }}
  inits (0) {{ start == N - F; voted == 0; up == 0; down == 0; yes == 0; no == 0; }}
  rules (0) {{
    0: start -> voted when (true) do {{ yes' == yes + 1; }};
    0: start -> voted when (true) do {{ no' == no + 1; unchanged(yes); }};
    {rules}
  }}
  specifications (0) {{ {specifications} }}
}}
"
    )
}

const RESILIENT: &str = "N > 3 * T; T >= F; T >= 1;";
const QUORUMS: &str =
    "1: voted -> up when (yes + F >= N - T) do {}; 2: voted -> down when (no + F >= N - T) do {};";
const MAJORITIES: &str = "1: voted -> up when (2 * (yes + F) > N) do {}; 2: voted -> down when (2 * (no + F) > N) do {};";
const AGREEMENT: &str = "agreement: [](up == 0 || down == 0);";
const IDLING: &str = "3: voted -> voted when (true) do {}; 4: up -> up when (true) do {}; 5: down -> down when (true) do {};";

#[test]
fn safety_is_certified_for_all_parameters_or_broken_with_the_least() {
    let certify =
        |rules| run_on("check --certify require", "a.ta", voting(RESILIENT, rules, AGREEMENT));
    certify(QUORUMS).expect(0, &["all parameters; checked by Lean's kernel"]);
    certify(MAJORITIES).expect(1, &["N = 5, T = 1, F = 1", "checked by Lean's kernel"]);
}

#[test]
fn liveness_needs_a_loop_and_a_stuck_run_is_reported_apart() {
    let decides =
        "decides: <>[](start == 0 && (yes < N - T || voted == 0)) -> <>(up != 0 || down != 0);";
    check("a.ta", voting(RESILIENT, &format!("{QUORUMS}{IDLING}"), decides)).expect(1, &["N = 4"]);
    check("a.ta", voting(RESILIENT, QUORUMS, decides)).expect(0, &["runs that get stuck"]);
}

#[test]
fn nothing_passes_by_being_empty() {
    check("a.ta", voting("N < T; T < N;", QUORUMS, AGREEMENT)).expect(2, &["no initial state"]);
    check("a.ta", voting(RESILIENT, QUORUMS, "never: N == 2 -> [](up == 0);"))
        .expect(0, &["no run meets the premise of `never`"]);
}

#[test]
fn a_property_outside_the_fragment_is_unknown() {
    let nested = "odd: <>([](up == 0) && <>[](down == 0));";
    check("a.ta", voting(RESILIENT, QUORUMS, &format!("{AGREEMENT}{nested}")))
        .expect(3, &["agreement proved", "`odd` is unknown", "fragment"]);
}

#[test]
fn a_guard_that_is_not_monotone_goes_to_the_general_engines() {
    let leads = "1: voted -> up when (yes > no) do {}; 2: voted -> down when (no > yes) do {};";
    check("a.ta", voting(RESILIENT, leads, AGREEMENT)).expect(1, &["general engines"]);
    check("a.ta", voting(RESILIENT, leads, "heard: [](up == 0 || yes > 0);"))
        .expect(0, &["general engines"]);
}

#[test]
fn an_error_names_its_place_and_its_cause() {
    let clean = voting(RESILIENT, QUORUMS, AGREEMENT);
    for (old, new, place, cause) in [
        ("voted -> up", "voted -> upp", "a.ta:9:17", "`upp` is no location"),
        ("shared yes", "unknowns yes", "a.ta:2:3", "synthesis"),
        ("yes' == yes", "N' == yes", "a.ta:7:40", "no shared variable"),
        ("T >= 1;", "T >= ;", "a.ta:3:45", "T >= ;"),
        ("agreement:", "/* agreement:", "a.ta:11:24", "comment"),
        (AGREEMENT, "", "a.ta:12:1", "no specification"),
    ] {
        check("a.ta", clean.replace(old, new)).expect(2, &[place, cause]);
    }
}

#[test]
fn line_ends_marks_and_accents_change_nothing() {
    let clean = voting(RESILIENT, MAJORITIES, AGREEMENT);
    for file in [
        clean.replace('\n', "\r\n").into_bytes(),
        clean.trim_end().replace(' ', "\t").into_bytes(),
        format!("\u{feff}/* café */{clean}").into_bytes(),
        [b"/* caf\xe9 */", clean.as_bytes()].concat(),
    ] {
        check("a.ta", file).expect(1, &["N = 5, T = 1, F = 1"]);
    }
}

const LOCATIONS: usize = 5;

/// The count at each location, the two shared variables, and the number of processes.
type State = [u32; LOCATIONS + 3];

struct Rule {
    from: usize,
    to: usize,
    /// A variable, a factor, and whether the product has to reach the number of processes or stay below it.
    guard: Option<(usize, u32, bool)>,
    adds: Option<usize>,
}

impl Rule {
    fn random(random: &mut fastrand::Rng) -> Self {
        let from = random.usize(..LOCATIONS);
        let to = random.usize(from..LOCATIONS);
        let guard =
            (random.u8(..3) > 0).then(|| (random.usize(..2), random.u32(1..4), random.u8(..3) > 0));
        Self { from, to, guard, adds: (from != to && random.bool()).then(|| random.usize(..2)) }
    }

    fn text(&self) -> String {
        let guard = self.guard.map_or("true".into(), |(variable, factor, rises)| {
            format!("{factor} * x{variable} {} N", if rises { ">=" } else { "<" })
        });
        let adds = self.adds.map(|own| format!("x{own}' == x{own} + 1;")).unwrap_or_default();
        format!("0: l{} -> l{} when ({guard}) do {{ {adds} }};\n", self.from, self.to)
    }

    fn fire(&self, mut state: State) -> Option<State> {
        let passes = self.guard.is_none_or(|(variable, factor, rises)| {
            (factor * state[LOCATIONS + variable] >= state[LOCATIONS + 2]) == rises
        });
        state[self.from] = state[self.from].checked_sub(1).filter(|_| passes)?;
        state[self.to] += 1;
        self.adds.iter().for_each(|own| state[LOCATIONS + own] += 1);
        Some(state)
    }
}

fn reached(
    rules: &[Rule],
    from: impl Iterator<Item = State>,
    within: impl Fn(&State) -> bool,
) -> BTreeSet<State> {
    let (mut seen, mut queue) = (BTreeSet::new(), Vec::from_iter(from));
    while let Some(state) = queue.pop() {
        if within(&state) && seen.insert(state) {
            queue.extend(rules.iter().filter_map(|rule| rule.fire(state)));
        }
    }
    seen
}

#[test]
fn random_automata_get_the_verdicts_of_brute_force() {
    let mut seen = BTreeSet::new();
    for seed in 0..40 {
        let mut random = fastrand::Rng::with_seed(seed);
        let rules: Vec<_> = (0..9).map(|_| Rule::random(&mut random)).collect();
        let (a, b) = (random.usize(1..LOCATIONS), random.usize(2..LOCATIONS));
        let starts =
            || (1..=4).flat_map(|n| (0..=n).map(move |own| [own, n - own, 0, 0, 0, 0, 0, n]));
        let all = reached(&rules, starts(), |_| true);
        let later = || all.iter().copied().filter(|state| state[a] > 0);
        let idles = |state: &State| {
            state[0] == 0 && rules.iter().any(|rule| rule.fire(*state) == Some(*state))
        };
        let properties = [
            (format!("[](l{a} == 0 || l{b} == 0)"), later().any(|state| state[b] > 0)),
            (
                format!("[](l{a} != 0 -> [](l{b} == 0))"),
                reached(&rules, later(), |_| true).iter().any(|state| state[b] > 0),
            ),
            (
                format!("<>[](l0 == 0) -> <>(l{b} != 0)"),
                reached(&rules, starts(), |state| state[b] == 0).iter().any(idles),
            ),
            (
                format!("<>[](l0 == 0) -> [](l{a} != 0 -> <>(l{b} != 0))"),
                reached(&rules, later(), |state| state[b] == 0).iter().any(idles),
            ),
        ];
        let file = format!(
            "skel A {{ shared x0, x1; parameters N; assumptions {{ N >= 1; N <= 4; }}
            locations {{ l0: []; l1: []; l2: []; l3: []; l4: []; }}
            inits {{ l0 + l1 == N; l2 + l3 + l4 + x0 + x1 == 0; }}
            rules {{ {} }} specifications {{ {} }} }}",
            rules.iter().map(Rule::text).collect::<String>(),
            properties
                .iter()
                .enumerate()
                .map(|(at, (text, _))| format!("p{at}: {text};\n"))
                .collect::<String>()
        );
        let outcome = run_on("check --certify off --json", "a.ta", &file);
        for (at, (_, is_broken)) in properties.iter().enumerate() {
            let verdict = if *is_broken { "violated" } else { "proved" };
            let expected = format!(r#""property":"p{at}","verdict":"{verdict}""#);
            assert!(outcome.text.contains(&expected), "{expected}\n{file}\n{}", outcome.text);
            seen.insert((at, verdict));
        }
    }
    assert_eq!(seen.len(), 8);
}

#[test]
fn a_users_proof_can_call_the_kernels_check() {
    let (file, lean) =
        (tempfile::NamedTempFile::new().unwrap(), quorate_runtime::install_lean().unwrap());
    let tactics =
        Command::new(env!("CARGO_BIN_EXE_quorate")).arg("tactics").output().unwrap().stdout;
    let is_proved = |limit: u32| {
        let claim = format!(
            "∀ c : List Nat, c.length = 3 → c.sum ≤ 9 → Nat.ble (c.foldl (· * ·) 1) {limit} = true"
        );
        std::fs::write(
            &file,
            [&tactics, format!("example : {claim} := by mc_verify").as_bytes()].concat(),
        )
        .unwrap();
        Command::new(&lean).arg(file.path()).output().unwrap().status.success()
    };
    assert!(is_proved(27) && !is_proved(26));
}

#[test]
fn an_export_is_written_and_an_edited_one_is_kept() {
    let (folder, file) = (tempfile::tempdir().unwrap(), voting(RESILIENT, QUORUMS, AGREEMENT));
    let export =
        || run_on(&format!("check --certify off --tla {}", folder.path().display()), "a.ta", &file);
    export().expect(0, &["A.tla"]);
    let module = std::fs::read_to_string(folder.path().join("A.tla")).unwrap();
    assert!(
        module.starts_with("---- MODULE A ----") && module.contains("agreement =="),
        "{module}"
    );
    export().expect(0, &["A.tla"]);
    std::fs::write(folder.path().join("A.tla"), module.replace("agreement", "mine")).unwrap();
    export().expect(2, &["A.tla"]);
}

//! What the users of other model checkers have run into.

use crate::{check, corner, run, run_on, vmt};

const ENGINES: [&str; 4] = ["auto", "bmc", "k-induction", "ic3ia"];

#[test]
fn the_corners_of_time_get_their_textbook_verdicts() {
    for (name, code) in [
        ("urgent", 0),
        ("zero_delay", 1),
        ("invariant_gap", 0),
        ("entry_invariant", 0),
        ("timelock", 0),
        ("zeno_doom", 1),
        ("initial_invariant", 2),
    ] {
        for engine in ["auto", "ic3ia"] {
            run(&format!("check --certify off --engine {engine}"), &corner(&format!("{name}.vmt")))
                .expect(code, &[]);
        }
    }
}

#[test]
fn a_violation_in_a_dead_end_is_found() {
    let file = "(declare-const i Bool)".to_owned()
        + &vmt(&[], &[("trans", "false"), ("invar-property", "(not i)")]);
    run_on("check --certify require", "a.vmt", file).expect(1, &["at the start", "Lean's kernel"]);
}

#[test]
fn a_run_ends_at_the_first_bad_state() {
    let file = "MODULE main IVAR i : 0..1; VAR n : integer; ASSIGN init(n) := 0; next(n) := n + i; INVARSPEC n < 3";
    for engine in ENGINES {
        let outcome = run_on(&format!("check --certify off --engine {engine}"), "a.smv", file);
        assert!(!outcome.expect(1, &["n = 3"]).text.contains("n = 4"), "{}", outcome.text);
    }
}

#[test]
fn every_property_is_checked() {
    let file = "MODULE main VAR n : 0..3; ASSIGN init(n) := 0; next(n) := (n + 1) mod 4;
        INVARSPEC NAME small := n < 4; INVARSPEC NAME tiny := n < 2;";
    check("a.smv", file).expect(1, &["small proved", "tiny violated"]);
    run_on("check --certify off --property small", "a.smv", file).expect(0, &[]);
    run_on("check --certify off --json --property 1", "a.smv", file)
        .expect(1, &[r#""property":"tiny","verdict":"violated""#]);
    run_on("check --engine bmc --depth 1 -p 1", "a.smv", file).expect(3, &["bounded"]);
}

#[test]
fn conflicting_deadlines_are_reported() {
    for (within, at_least, code) in [(5, 15, 1), (15, 5, 0)] {
        let trans = format!(
            "(and (= a.next (not a)) (= x.next 0) (= early.next (and a (< x {at_least}))))"
        );
        let property = format!("(and (not early) (=> a (<= x {within})))");
        let file = vmt(
            &[("x", "Real"), ("a", "Bool"), ("early", "Bool")],
            &[("init", "(not (or a early))"), ("trans", &trans), ("invar-property", &property)],
        );
        for mode in ["static", "dynamic"] {
            run_on(&format!("check --rt-consistency={mode}"), "a.vmt", &file).expect(code, &[]);
        }
    }
}

#[test]
fn only_the_requirements_in_conflict_are_blamed() {
    let file = "MODULE main VAR a : boolean; b : boolean; c : boolean; since_a : 0..4; since_b : 0..4;
        ASSIGN init(since_a) := 0; init(since_b) := 0;
        next(since_a) := case next(a) | (since_a = 0 & !c) : 0; since_a < 4 : since_a + 1; TRUE : 4; esac;
        next(since_b) := case next(b) | (since_b = 0 & !c) : 0; since_b < 4 : since_b + 1; TRUE : 4; esac;
        INVARSPEC NAME r1 := since_a <= 3; INVARSPEC NAME r2 := since_b <= 3; INVARSPEC NAME r3 := !a;";
    run_on("check --rt-consistency", "a.smv", file)
        .expect(1, &["forced violation", "no step keeps `r1` and `r3` together"]);
}

#[test]
fn a_deadlock_and_a_timelock_are_told_apart() {
    run("check --rt-consistency", &corner("timelock.vmt")).expect(1, &["a timelock"]);
    let file = vmt(&[("x", "Real")], &[("trans", "false"), ("invar-property", "true")]);
    run_on("check --rt-consistency", "a.vmt", file).expect(1, &["a deadlock"]);
}

#[test]
fn a_clock_that_only_the_property_reads_counts() {
    let file =
        vmt(&[("y", "Real")], &[("trans", "(= y.next y)"), ("invar-property", "(<= y 6.5)")]);
    check("a.vmt", file).expect(1, &["pass_time"]);
}

#[test]
fn division_by_zero_is_an_error_of_the_model() {
    let file = vmt(
        &[("x", "Real")],
        &[("trans", "(< x (/ 6 (- 2 (+ 1 1))))"), ("invar-property", "true")],
    );
    check("a.vmt", file).expect(1, &["division by zero", "a.vmt:2:32"]);
    let file = "MODULE main VAR n : integer; q : integer;
        ASSIGN init(n) := 2; next(n) := n - 1; next(q) := 6 / n; INVARSPEC n < 3";
    check("a.smv", file).expect(1, &["`no_panic` is violated in 3 steps", "division by zero"]);
}

#[test]
fn a_disjunctive_guard_is_not_its_hull() {
    let trans = "(and (= x.next x) (= l.next (+ l 1)) (or (and (= l 0) (or (< x 1) (> x 2))) (and (= l 1) (= x 1))))";
    let file = vmt(
        &[("x", "Real"), ("l", "Int")],
        &[
            ("init", "(= l 0)"),
            ("urgent", "(= l 1)"),
            ("trans", trans),
            ("invar-property", "(< l 2)"),
        ],
    );
    run_on("check --certify require", "a.vmt", file).expect(0, &["Lean's kernel"]);
}

#[test]
fn smv_has_enumerations_ranges_cases_and_modules() {
    let file = "MODULE user(free) VAR state : {idle, busy};
        ASSIGN init(state) := idle; next(state) := case state = idle & free : {idle, busy}; TRUE : idle; esac;
        MODULE main VAR turn : 0..1; a : user(turn = 0); b : user(turn = 1);
        INVARSPEC NAME mutex := !(a.state = busy & b.state = busy);
        INVARSPEC NAME lazy := b.state = idle";
    run_on("check --certify require", "a.smv", file)
        .expect(1, &["mutex proved (checked", "lazy violated (checked", "b.state = Symbol::busy"]);
}

#[test]
fn a_property_of_inputs_changes_no_other() {
    let timed = vmt(
        &[("x", "Real")],
        &[
            ("trans", "false"),
            ("invar-property", "(< x 5)"),
            ("invar-property", "(= late (> x 3))"),
        ],
    );
    check("a.vmt", format!("(declare-const late Bool){timed}(assert (= late (> x 3)))"))
        .expect(1, &["d1 violated", "d2 proved"]);
    let file =
        "MODULE main IVAR i : boolean; VAR a : boolean; ASSIGN next(a) := i; INVARSPEC next(a) = i";
    check("a.smv", file).expect(0, &[]);
}

#[test]
fn an_asserted_annotation_asserts_nothing() {
    let file = "(declare-const b Bool)(assert (! b :next c))(assert (! (= c (not b)) :trans true))(assert (! b :invar-property 0))";
    check("a.vmt", file).expect(1, &[]);
}

#[test]
fn a_zero_delay_is_no_way_on() {
    let file = vmt(
        &[("x", "Real")],
        &[("urgent", "true"), ("trans", "false"), ("invar-property", "true")],
    );
    run_on("check --rt-consistency --pairing delay-second", "a.vmt", file).expect(1, &["timelock"]);
}

#[test]
fn only_a_state_that_exists_can_panic() {
    let cases = "MODULE main VAR s : {a, b, c}; y : 0..2; ASSIGN y := case s = a : 1; s = b : 2; esac; INVARSPEC y > 0;";
    check("a.smv", format!("{cases} INVAR s != c")).expect(0, &[]);
    run_on("check --certify off --rt-consistency", "a.smv", cases)
        .expect(1, &["no_panic violated"]);
    check("a.smv", "MODULE main VAR x : {0, 5}; ASSIGN next(x) := 0..5; INVARSPEC x < 9")
        .expect(1, &["cannot hold"]);
}

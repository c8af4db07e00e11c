//! `quorate pono`, and the other solvers and interpolators.

use crate::{corner, run, run_on, vmt};

/// It takes an interpolant to see that `y` is at most 3 ahead of `x`.
fn two_clocks() -> String {
    let trans = "(and (= x.next 0) (= l.next (not l)) (= y.next (ite l y 0)) (= ok.next (<= y 6)))";
    vmt(
        &[("x", "Real"), ("y", "Real"), ("l", "Bool"), ("ok", "Bool")],
        &[
            ("init", "(and l ok)"),
            ("locinvar", "(<= x 3)"),
            ("trans", trans),
            ("invar-property", "ok"),
        ],
    )
}

#[test]
fn the_words_and_codes_are_ponos() {
    let file = corner("zero_delay.vmt");
    run("pono -e ind -ta", &file).expect(1, &["delays > 0", "Property 0 is TRUE\nunsat"]);
    run("pono -e bmc -ta", &file).expect(255, &["Property 0 is UNKNOWN\nunknown"]);
    run("pono -e ic3ia --smt-solver cvc5 -ta --strict-delays 0 --witness", &file)
        .expect(0, &["delays >= 0", "Property 0 is FALSE\nsat\nAT TIME 0", "\t_DELTA_ : "]);
    run("pono -ta -p 7", &file).expect(2, &["error\nb7"]);
    run("pono -ta --strict-delays 3", &file).expect(2, &["--strict-delays"]);
    run("pono -ta", &corner("urgent.vmt")).expect(1, &[]);
    run("pono -ta-unit --delay-first 0", &corner("invariant_gap.vmt")).expect(1, &["unit delays"]);
}

#[test]
fn consistency_is_checked_by_every_engine_in_both_modes() {
    for engine in ["bmc", "ind", "ic3ia"] {
        for mode in [0, 1] {
            let words = format!("pono -e {engine} --smt-solver cvc5 -ta --rt-consistency {mode}");
            run(&format!("{words} --strict-delays 2"), &corner("zeno_doom.vmt")).expect(0, &[]);
            run(&format!("{words} --strict-delays 0"), &corner("zeno_doom.vmt"))
                .expect(if engine == "bmc" { 255 } else { 1 }, &[]);
        }
    }
}

#[test]
fn each_dialect_of_interpolator_is_spoken() {
    let in_process =
        cfg!(feature = "cvc5").then_some(("cvc5", "--solver cvc5 --second-opinion".into()));
    let programs = ["z3", "opensmt", "smtinterpol"]
        .map(|name| (name, format!("--interpolator-program {name}")));
    for (name, options) in programs.into_iter().chain(in_process) {
        let words = format!(
            "check --certify off --json --engine ic3ia --pairing delay-first --interpolator {name} {options}"
        );
        let outcome = run_on(&words, "a.vmt", two_clocks());
        outcome.expect(0, &[&format!(r#""source":"{name}","admitted":true"#)]);
        assert!(
            name == "cvc5" || !outcome.text.contains(r#""admitted":false"#),
            "{}",
            outcome.text
        );
    }
    run_on("pono -e ic3ia -ta --external-interpolator opensmt", "a.vmt", two_clocks())
        .expect(1, &[]);
}

#[test]
fn a_wrong_or_missing_interpolator_changes_no_verdict() {
    for program in ["liar", "no-such-program"] {
        let words = format!(
            "check --certify off --engine ic3ia --pairing delay-first --interpolator-program {program}"
        );
        run_on(&words, "a.vmt", two_clocks()).expect(0, &["gave no interpolant"]);
    }
}

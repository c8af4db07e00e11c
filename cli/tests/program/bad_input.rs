//! Errors name the place, and files as people save them are read.

use crate::{Outcome, check, corner, vmt};

#[test]
fn what_is_misplaced_or_unsupported_is_refused_by_name() {
    let timed = |key, formula| {
        vmt(&[("x", "Real"), ("on", "Bool")], &[("invar-property", "true"), (key, formula)])
    };
    for (name, file, place, cause) in [
        ("a.vmt", vmt(&[("x", "Real"), ("y", "Int")], &[]), "a.vmt:2:16", "mixed clock sorts"),
        ("a.vmt", timed("locinvar", "(<= x.next 1)"), "a.vmt:4:27", "next-state variable"),
        ("a.vmt", timed("urgent", "(<= x 1)"), "a.vmt:4:27", "the clock `x`"),
        ("a.vmt", timed("live-property", "on"), "a.vmt:4:30", ":live-property"),
        ("a.vmt", timed("trans", "(and on 1)"), "a.vmt:4:", "(and on 1)"),
        ("a.vmt", timed("trans", "off"), "a.vmt:4:27", "`off`"),
        ("a.vmt", "\n(declare-const a Bool".into(), "a.vmt:2:1", "(declare-const a Bool"),
        ("a.vmt", "(".repeat(100_000), "a.vmt:1:", "nested"),
        ("a.vmt", String::new(), "a.vmt:1:1", "no property"),
        ("a.smv", "MODULE main VAR a : boolean;\nLTLSPEC G a".into(), "a.smv:2:1", "LTLSPEC"),
        ("a.smv", "MODULE main VAR a : boolean;\nFAIRNESS a".into(), "a.smv:2:1", "FAIRNESS"),
        ("a.smv", "MODULE main\nINVARSPEC b".into(), "a.smv:2:11", "`b` is not declared"),
        (
            "a.smv",
            "MODULE main VAR a : boolean;\nASSIGN next(a) := !next(a); INVARSPEC a".into(),
            "a.smv:2:19",
            "depends on the value",
        ),
        ("a.smv", "MODULE main INVARSPEC\n0sd8_200 = 0sd8_1".into(), "a.smv:2:1", "too large"),
        ("a.vmt", "(declare-const |1| Int)".into(), "a.vmt:1:16", "no number"),
        (
            "a.vmt",
            "(declare-const i Bool)\n(assert (! i :invar true))".into(),
            "a.vmt:2:12",
            "the input `i`",
        ),
        (
            "a.tck",
            format!(
                "system:s\nevent:a\nprocess:P\nlocation:P:l{{initial:}}\nprocess:Q\nlocation:Q:l{{initial:}}\nedge:Q:l:l:a\n{}",
                "edge:P:l:l:a\nsync:P@a:Q@a\n".repeat(2000)
            ),
            "a.tck:",
            "operations",
        ),
        ("a.txt", String::new(), "a.txt", ".vmt"),
    ] {
        check(name, file).expect(2, &[place, cause]);
    }
}

#[test]
fn line_ends_marks_and_accents_change_nothing() {
    let samples = corner("../../../bench/samples");
    for (file, comment) in [
        (corner("zero_delay.vmt"), ";"),
        (samples.join("counter.smv"), "--"),
        (corner("urgent.tck"), "#"),
        (samples.join("echo.ta"), "//"),
    ] {
        let (name, clean) =
            (file.file_name().unwrap().to_str().unwrap(), std::fs::read_to_string(&file).unwrap());
        let verdicts = |text: &[u8]| {
            let Outcome { code, text } = check(name, text);
            assert!(code < 2, "{text}");
            text.lines()
                .find(|line| line.contains(" proved ") || line.contains(" violated "))
                .unwrap()
                .split("; see")
                .next()
                .unwrap()
                .to_owned()
        };
        let expected = verdicts(clean.as_bytes());
        for saved in [
            clean.replace('\n', "\r\n").into_bytes(),
            clean.trim_end().replace(' ', "\t").into_bytes(),
            format!("\u{feff}{comment} café\n{clean}").into_bytes(),
            [comment.as_bytes(), b" caf\xe9\n", clean.as_bytes()].concat(),
        ] {
            assert_eq!(verdicts(&saved), expected, "{name}");
        }
    }
}

#[test]
fn a_range_need_not_hold_zero() {
    check("a.smv", "MODULE main FROZENVAR top : 1..3; VAR low : -3..-2; INVARSPEC top > low")
        .expect(0, &["proved"]);
}

#[test]
fn quoted_names_stay_names_in_lean() {
    for input in ["|in(0)|", "|a) (b|", "|two\nlines|", "|-/ » --|"] {
        let step = format!("(=> {input} (= on.next on))");
        let text = format!("(declare-const {input} Bool)\n")
            + &crate::vmt(
                &[("on", "Bool")],
                &[("init", "on"), ("trans", &step), ("trans", input), ("invar-property", "on")],
            );
        crate::run_on("check --certify require", "names.vmt", text)
            .expect(0, &["checked by Lean's kernel"]);
    }
}

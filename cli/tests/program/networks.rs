//! TChecker's format, and zones.

use crate::{check, corner, run, run_on, vmt};

/// One process with clocks `x` and `y`, an integer `n`, an array `a` and these lines.
fn network(lines: &str) -> String {
    format!(
        "system:s\nevent:e\nclock:1:x\nclock:1:y\nint:1:0:5:2:n\nint:3:0:9:1:a\nprocess:P\n\
         location:P:s{{initial:}}\nlocation:P:m\nlocation:P:t{{labels:goal}}\n{lines}"
    )
}

#[test]
fn the_corners_of_the_format_have_their_meanings() {
    for (name, labels, code) in [
        ("clock_copy", "five", 1),
        ("clock_copy", "less", 0),
        ("committed", "late", 0),
        ("committed", "p_waiting,q_moved", 0),
        ("diagonal", "goal", 0),
        ("foreign_invariant", "goal", 0),
        ("initial_invariant", "goal", 2),
        ("int_overflow", "goal", 1),
        ("int_transient", "goal", 1),
        ("sync_guards", "goal", 1),
        ("sync_order", "p_last", 1),
        ("sync_order", "q_last", 0),
        ("urgent", "late", 0),
        ("urgent", "p_waiting,q_moved", 1),
        ("variable_bound", "goal", 0),
        ("weak_blocks", "goal", 0),
        ("weak_guard", "goal", 2),
        ("weak_sync", "p_moved,q_moved", 1),
        ("weak_sync", "p_moved,q_stayed", 0),
    ] {
        for engine in ["auto", "ic3ia"] {
            run(
                &format!("check --certify off -e {engine} --labels {labels}"),
                &corner(&format!("{name}.tck")),
            )
            .expect(code, &[]);
        }
    }
}

#[test]
fn a_run_has_exact_delays_and_is_certified() {
    run("check --certify require -l goal", &corner("open_interval.tck"))
        .expect(1, &["Lean's kernel", "pass_time(delay: 1/4)", "x = 1/2"]);
}

#[test]
fn zones_give_a_certificate() {
    run("check --certify require -l less", &corner("clock_copy.tck")).expect(0, &["Lean's kernel"]);
}

#[test]
fn statements_run_as_written() {
    for (statement, holds) in [
        ("local i; while i<n do a[i]=i+4; i=i+1 end", "a[0]==4&&a[1]==5&&a[2]==1"),
        ("while n>0 do n=n-1 end", "!n"),
        ("if n==2 then n=(0-7)/2+4 else nop end; a[n]=(if n then -7%4+3 else 9)", "n==1&&a[1]==0"),
        ("local b[2]; b[n-1]=3; x=y+b[1]", "3<=x<4&&y<1&&n"),
    ] {
        let file =
            network(&format!("edge:P:s:m:e{{do:{statement}}}\nedge:P:m:t:e{{provided:{holds}}}"));
        run_on("check --certify off -l goal", "a.tck", file).expect(1, &["never_goal violated"]);
    }
}

#[test]
fn errors_of_the_model_are_violations_with_a_run() {
    for (statement, cause) in [
        ("n=n+2", "out of range"),
        ("a[n]=0;n=n+1", "index out of range"),
        ("n=n-1;a[0]=6/n", "division by zero"),
        ("while n>0 do n=3-n end", "never ends"),
    ] {
        check("a.tck", network(&format!("edge:P:s:s:e{{do:{statement}}}")))
            .expect(1, &["`no_panic` is violated", cause, "a.tck:11:"]);
    }
}

#[test]
fn bad_input_is_named() {
    run("check -l goal", &corner("misspelt_attribute.tck"))
        .expect(2, &[":8:14", "did you mean `provided`?"]);
    run("check -l gaol", &corner("open_interval.tck")).expect(2, &["did you mean `goal`?"]);
    for (line, cause) in [
        ("edge:P:s:u:e", "no location `u`"),
        ("edge:P:s:t:e{provided:x<1||n}", "no `||`"),
        ("edge:P:s:t:e{provided:a==1}", "needs an index"),
        ("edge:P:s:t:e{do:n=x}", "an integer is expected"),
        ("edge:P:s:t:e{do:local i; while 1 do i=i+1 end}", "turns"),
        ("edge:P:s:t", "edge:PROCESS:FROM:TO:EVENT"),
        ("clock:99999:z", "at most"),
        ("process:Q", "no initial location"),
        (&format!("edge:P:s:t:e{{provided:{}1}}", "(".repeat(9999)), "nested"),
    ] {
        check("a.tck", network(line)).expect(2, &["a.tck:11:", cause]);
    }
}

#[test]
fn a_broadcast_builds_no_product() {
    let process = |p| {
        format!(
            "process:Q{p}\nlocation:Q{p}:a{{initial:}}\nlocation:Q{p}:b\nedge:Q{p}:a:b:e\nedge:Q{p}:b:a:e\n"
        )
    };
    let listeners: String = (0..40).map(|p| format!(":Q{p}@e?")).collect();
    let lines =
        format!("edge:P:s:s:e\n{}sync:P@e{listeners}", (0..40).map(process).collect::<String>());
    check("a.tck", network(&lines)).expect(0, &["all 2 states in 2 zones"]);
}

#[test]
fn waiting_too_long_is_a_deadlock() {
    for engine in ["auto", "ic3ia"] {
        let words = format!("check --certify off --deadlock -e {engine}");
        run_on(&words, "a.tck", network("edge:P:s:s:e{provided:x<2 : do:x=0}"))
            .expect(1, &["a deadlock in 1 step"]);
        run_on(&words, "a.tck", network("edge:P:s:s:e{provided:x>2 : do:x=0}"))
            .expect(0, &["no_deadlock proved"]);
    }
}

#[test]
fn zones_split_disjunctions_and_leave_the_rest_to_the_solvers() {
    for (guard, phrase) in [("(or (< x 1) (> x 2))", "zones;"), ("(< (- x y) 1)", "taken over")] {
        let trans = format!("(and {guard} (= x.next x) (= y.next 0) (= bad.next (= x 1)))");
        let file = vmt(
            &[("x", "Real"), ("y", "Real"), ("bad", "Bool")],
            &[
                ("init", "(not bad)"),
                ("trans", &trans),
                ("invar-property", "(or (not bad) (>= x 1))"),
            ],
        );
        run_on("check --certify off --engine zones", "a.vmt", file).expect(0, &[phrase]);
    }
}

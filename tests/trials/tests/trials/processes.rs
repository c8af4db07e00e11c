//! When a child process has run out of time.

use std::process::Command;
use std::time::Duration;

use quorate_runtime::trials::inner::run_process;

fn output(script: &str) -> Option<String> {
    let output = run_process(Command::new("sh").args(["-c", script]), Duration::from_secs(1));
    output.unwrap().map(|output| output.standard)
}

#[test]
fn a_child_that_sleeps_or_spins_is_stopped() {
    assert_eq!(output("exec sleep 1000"), None);
    assert_eq!(output("while :; do :; done"), None);
}

/// It works for 5 ticks of 10 ms, and then rests, eight times.
#[test]
fn a_child_that_works_is_given_its_share_of_the_processor() {
    let script = r#"for ticks in $(seq 5 5 40); do
        until read line < /proc/$$/stat; set -- $line; [ $((${14} + ${15})) -ge $ticks ]; do :; done
        sleep 0.15
    done; echo finished"#;
    assert_eq!(output(script).as_deref(), Some("finished\n"));
}

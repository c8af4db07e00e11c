//! A short run of each comparison that needs no peer.

fn bench(words: &str) -> String {
    let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_bench"));
    let output = command.args(words.split(' ')).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
#[ignore = "`cargo xtask test-slow` runs it"]
fn zones_and_solvers_agree() {
    assert!(bench("compare-zones 0 60").contains("No disagreement on 60 automata"));
}

#[test]
fn the_readers_take_damaged_files() {
    assert_eq!(bench("fuzz --seconds 0").matches("no fault in").count(), 7);
}

//! Writes the protocols of a trial, and the lists of them.

mod expressions;
mod mutants;
mod protocol;
mod rounds;
mod statements;
mod types;

use std::error::Error;
use std::path::Path;

/// Seeds that once showed a fault.
const REGRESSIONS: &[u64] = &[
    53,   // An atom of the inference simplifies to a constant.
    86,   // A `Seq` beside a clock.
    594,  // A `Seq` beside a large constant, in Lean.
    2104, // An integer argument beside a guard that Z3 cannot decide.
    6786, // A table of clocks with the entry 1/2, in Lean.
];

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-env-changed=QUORATE_TRIAL");
    println!("cargo::rerun-if-changed=../../protocols/src");
    let trial = std::env::var("QUORATE_TRIAL").unwrap_or_default();
    let (seeds, picks) = match trial.split(' ').collect::<Vec<_>>()[..] {
        [""] => (0..24, 0..6),
        ["random", first, end] => (first.parse()?..end.parse()?, 0..0),
        ["mutants", first, end] => (0..0, first.parse()?..end.parse()?),
        _ => return Err("QUORATE_TRIAL is `random FIRST END` or `mutants FIRST END`".into()),
    };
    println!("cargo::rustc-env=TRIAL={trial}");
    let [mut text, mut random, mut mutants] = [const { String::new() }; 3];
    for seed in seeds.chain(REGRESSIONS.iter().copied().filter(|_| trial.is_empty())) {
        let source = match seed % 10 {
            9 => rounds::random(seed),
            last => protocol::random(seed, last == 6),
        };
        text += &source;
        random += &format!("({seed}, &random_{seed}::PROTOCOL, {source:?}),\n");
    }
    for (number, mutant) in
        mutants::all()?.into_iter().enumerate().take(picks.end).skip(picks.start)
    {
        let mutants::Mutant { protocol, change, source } = mutant;
        text += &format!("pub mod mutant_{number} {{\n{source}}}\n");
        mutants += &format!("({change:?}, &mutant_{number}::{protocol}::PROTOCOL),\n");
    }
    text += &format!(
        "/// Each with its seed and its source.\npub static RANDOM: &[(u64, &quorate::Protocol, &str)] = &[\n{random}];\n"
    );
    text += &format!(
        "/// Each with what was changed.\npub static MUTANTS: &[(&str, &quorate::Protocol)] = &[\n{mutants}];\n"
    );
    Ok(fs_err::write(Path::new(&std::env::var("OUT_DIR")?).join("generated.rs"), text)?)
}

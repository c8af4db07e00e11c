use quorate::prelude::*;

fn plain(n: Int) -> Int {
    n
}

#[spec]
fn calls_a_plain_function(n: Int) -> Int {
    plain(n)
}

#[spec(decreases = 0)]
fn takes_an_option(n: Option<Int>) -> Int {
    n.unwrap_or(0)
}

#[spec]
fn requires(n: Int) -> Int {
    require!(n > 0);
    n
}

#[lemma(uses(plain))]
fn uses_a_plain_function() -> bool {
    true
}

#[lemma]
fn writes(n: &mut Int) -> bool {
    *n > 0
}

fn main() {}

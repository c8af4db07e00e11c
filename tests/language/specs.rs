use quorate::prelude::*;
use quorate_protocols::lemmas::{self, factorial};

/// A spec and a lemma of another crate.
#[lemma(uses(lemmas::a_factorial_is_positive))]
fn a_sum_of_factorials_is_plural(a: Nat, b: Nat) -> bool {
    factorial(a) + lemmas::factorial(b) >= 2
}

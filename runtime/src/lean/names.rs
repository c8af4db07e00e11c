//! The user's names and comments, made inert in Lean.

use std::collections::BTreeSet;

use itertools::Itertools;

/// Every token of Lean that looks like a name.
const KEYWORDS: &str = include_str!("keywords.txt");

/// What generated text refers to, and what Lean declares beside a structure or an inductive type.
const RESERVED: &str = "s t World State Init Action Step Reachable Premise Property Safe Claim Theorem Invariant Run Quorate Spec Inlined Goal Proof Assumed \
    Int Nat Rat IntCast Fin True False Nonempty LT LE Membership Classical Eq Iff And Or DecidableEq rfl trivial congr congrArg \
    inferInstance mk rec recOn casesOn below brecOn noConfusion noConfusionType ctorIdx ctorElim ctorElimType toCtorIdx \
    ofNat ofNat_ctorIdx";

/// The names that are taken in some scope.
#[derive(Clone, Default)]
pub struct Names(BTreeSet<String>);

impl Names {
    /// A new name like `wanted`. No Rust name has `'` or a subscript, and proofs keep to names with
    /// Greek letters and no `'`, so none of the three can meet another.
    pub fn fresh(&mut self, wanted: &str) -> String {
        let is_ascii = wanted.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        let is_plain = is_ascii && wanted.starts_with(|c: char| c.is_alphabetic() || c == '_');
        let is_reserved =
            || KEYWORDS.split_whitespace().chain(RESERVED.split_whitespace()).contains(&wanted);
        // Lines are broken after a parenthesis.
        let inert = wanted.replace(|c: char| c.is_control() || "«»()".contains(c), "_");
        let candidate = |number: usize| match (is_plain, subscript(number)) {
            (true, suffix) if number > 1 => format!("{wanted}{suffix}"),
            (true, _) if is_reserved() => format!("{wanted}'"),
            (true, _) => wanted.to_owned(),
            (false, suffix) => format!("«{}'{}»", inert, if number > 1 { &suffix } else { "" }),
        };
        let name = (1..)
            .map(candidate)
            .find(|name| !self.0.contains(name))
            .expect("numbers do not run out");
        self.0.insert(name.clone());
        name
    }

    /// Takes a name that `fresh` has given in another scope.
    pub fn take(&mut self, name: &str) {
        self.0.insert(name.into());
    }

    pub fn release(&mut self, name: &str) {
        self.0.remove(name);
    }
}

fn subscript(number: usize) -> String {
    number
        .to_string()
        .chars()
        .filter_map(|digit| char::from_u32('₀' as u32 + digit.to_digit(10)?))
        .collect()
}

/// A doc comment at this indentation, with its line break. Lean's comments nest, so both
/// delimiters are broken up.
pub fn doc_comment(text: &str, indent: &str) -> String {
    let inert = text.trim().replace("-/", "- /").replace("/-", "/ -").replace(['\t', '\r'], " ");
    let lines = inert.lines().map(str::trim).join(&format!("\n{indent}"));
    if lines.is_empty() { lines } else { format!("{indent}/-- {lines} -/\n") }
}

//! Propositional formulas as the checker in Lean has them, and trees of cases that refute them.

use std::fmt;

use indexmap::IndexSet;

use crate::lean::printer::as_cases;
use crate::logic::{Op, Term};

/// The most splits that are tried for one refutation.
const MAX_SPLITS: usize = 200_000;
/// The most that are put to Lean.
const MAX_SIZE: usize = 20_000;

pub type Assignment = [Option<bool>];

pub enum Fm {
    Const(bool),
    Atom(usize),
    Not(Box<Fm>),
    Binary(Op, Box<Fm>, Box<Fm>),
}

impl Fm {
    pub fn new(term: &Term, atoms: &mut IndexSet<Term>) -> Self {
        match &term.op {
            Op::Bool(truth) => Self::Const(*truth),
            Op::Not => Self::Not(Self::new(&term.args[0], atoms).into()),
            Op::Ite => Self::new(&as_cases(term), atoms),
            op if term.is_connective() => {
                let parts: Vec<_> = term.args.iter().map(|arg| Self::new(arg, atoms)).collect();
                let join =
                    |rest: Self, part: Self| Self::Binary(op.clone(), part.into(), rest.into());
                parts.into_iter().rev().reduce(join).expect("a connective has operands")
            }
            _ => Self::Atom(atoms.insert_full(term.clone()).0),
        }
    }

    pub fn value(&self, assignment: &Assignment) -> Option<bool> {
        match self {
            Self::Const(truth) => Some(*truth),
            Self::Atom(atom) => assignment[*atom],
            Self::Not(inner) => inner.value(assignment).map(|truth| !truth),
            Self::Binary(Op::Iff, a, b) => Some(a.value(assignment)? == b.value(assignment)?),
            Self::Binary(op, a, b) => {
                let decisive = *op != Op::And;
                let left = a.value(assignment).map(|truth| truth != (*op == Op::Implies));
                if left == Some(decisive) {
                    return left;
                }
                b.value(assignment).filter(|&right| right == decisive || left.is_some())
            }
        }
    }

    /// Visits atoms whose values suffice to give the formula the value that it has.
    pub fn justify(&self, assignment: &Assignment, visit: &mut impl FnMut(usize)) {
        match self {
            Self::Const(_) => {}
            Self::Atom(atom) => visit(*atom),
            Self::Not(inner) => inner.justify(assignment, visit),
            Self::Binary(op, a, b) => {
                let decisive = *op != Op::And;
                let left_decides =
                    *op != Op::Iff && a.value(assignment) == Some(decisive != (*op == Op::Implies));
                let right_decides = *op != Op::Iff && b.value(assignment) == Some(decisive);
                if left_decides || !right_decides {
                    a.justify(assignment, visit);
                }
                if !left_decides {
                    b.justify(assignment, visit);
                }
            }
        }
    }

    /// The unassigned atoms that its value still depends on.
    fn open_atoms(&self, assignment: &Assignment, open: &mut Vec<usize>) {
        match self {
            _ if self.value(assignment).is_some() => {}
            Self::Const(_) => {}
            Self::Atom(atom) => open.push(*atom),
            Self::Not(inner) => inner.open_atoms(assignment, open),
            Self::Binary(_, a, b) => {
                [a, b].iter().for_each(|part| part.open_atoms(assignment, open))
            }
        }
    }
}

impl fmt::Display for Fm {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Const(truth) => write!(f, "(.const {truth})"),
            Self::Atom(atom) => write!(f, "(.atom {atom})"),
            Self::Not(inner) => write!(f, "(.not {inner})"),
            Self::Binary(Op::And, a, b) => write!(f, "(.and {a} {b})"),
            Self::Binary(Op::Or, a, b) => write!(f, "(.or {a} {b})"),
            Self::Binary(Op::Implies, a, b) => write!(f, "(.imp {a} {b})"),
            Self::Binary(_, a, b) => write!(f, "(.iff {a} {b})"),
        }
    }
}

pub enum Cases {
    Leaf(usize),
    Split(usize, Box<Cases>, Box<Cases>),
}

impl Cases {
    pub fn refuting(facts: &[Fm], atoms: usize) -> Option<Self> {
        let mut search =
            Splitter { facts, assignment: vec![None; atoms], blame: vec![0; atoms], splits: 0 };
        search.refute().map(|(cases, _)| cases).filter(|cases| cases.size() <= MAX_SIZE)
    }

    fn size(&self) -> usize {
        if let Self::Split(_, yes, no) = self { 1 + yes.size() + no.size() } else { 0 }
    }
}

impl fmt::Display for Cases {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Leaf(fact) => write!(f, "(.leaf {fact})"),
            Self::Split(atom, yes, no) => write!(f, "(.split {atom} {yes} {no})"),
        }
    }
}

struct Splitter<'a> {
    facts: &'a [Fm],
    assignment: Vec<Option<bool>>,
    /// How many leaves each atom has been part of.
    blame: Vec<usize>,
    splits: usize,
}

impl Splitter<'_> {
    /// A tree for the present assignment, and the assigned atoms that it relies on.
    fn refute(&mut self) -> Option<(Cases, Vec<usize>)> {
        if let Some(fact) =
            self.facts.iter().position(|fact| fact.value(&self.assignment) == Some(false))
        {
            let mut used = Vec::new();
            self.facts[fact].justify(&self.assignment, &mut |atom| used.push(atom));
            used.iter().for_each(|&atom| self.blame[atom] += 1);
            return Some((Cases::Leaf(fact), used));
        }
        self.splits += 1;
        let (atom, first) = self.choose().filter(|_| self.splits < MAX_SPLITS)?;
        let mut branch = |value| {
            self.assignment[atom] = Some(value);
            let result = self.refute();
            self.assignment[atom] = None;
            result
        };
        // A branch that does not rely on the split does without it.
        let (one, mut used) = branch(first)?;
        if !used.contains(&atom) {
            return Some((one, used));
        }
        let (other, more) = branch(!first)?;
        if !more.contains(&atom) {
            return Some((other, more));
        }
        used.extend(more);
        used.retain(|&relied_on| relied_on != atom);
        used.sort_unstable();
        used.dedup();
        let (yes, no) = if first { (one, other) } else { (other, one) };
        Some((Cases::Split(atom, yes.into(), no.into()), used))
    }

    /// An atom and a value that falsifies a fact at once, or else the most promising atom.
    fn choose(&mut self) -> Option<(usize, bool)> {
        let mut scores = vec![0.0; self.assignment.len()];
        for fact in self.facts {
            let mut open = Vec::new();
            fact.open_atoms(&self.assignment, &mut open);
            for (&atom, value) in open.iter().flat_map(|atom| [(atom, true), (atom, false)]) {
                self.assignment[atom] = Some(value);
                let falsifies = fact.value(&self.assignment) == Some(false);
                self.assignment[atom] = None;
                if falsifies {
                    return Some((atom, value));
                }
                scores[atom] +=
                    (1.0 + self.blame[atom] as f64).sqrt() / (open.len() * open.len()) as f64;
            }
        }
        let best = (0..scores.len())
            .filter(|&atom| scores[atom] > 0.0)
            .max_by(|&a, &b| scores[a].total_cmp(&scores[b]));
        best.map(|atom| (atom, true))
    }
}

//! Congruence closure that can say why two terms are equal.

use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use crate::logic::{Op, Symbol, Term};

/// A proof of an equation.
#[derive(Clone)]
pub enum Derivation {
    Reflexive(Term),
    /// One of the assumed equations, by its position.
    Assumed(usize),
    Symmetric(Box<Derivation>),
    Transitive(Box<Derivation>, Box<Derivation>),
    /// Two applications of a symbol, by their arguments.
    Congruent(Term, Term, Vec<Derivation>),
}

/// Why two terms were joined: by this equation, or else by congruence.
type Link = (usize, Option<Term>);

pub struct Closure<'a> {
    terms: &'a IndexSet<Term>,
    /// Each class is known by its oldest term.
    class: Vec<usize>,
    /// A forest, as only different classes are ever joined.
    links: Vec<Vec<Link>>,
}

impl<'a> Closure<'a> {
    /// `terms` holds every term of the equations, and the parts of its own terms.
    pub fn new<'e>(terms: &'a IndexSet<Term>, equations: impl Iterator<Item = &'e Term>) -> Self {
        let mut closure =
            Self { terms, class: (0..terms.len()).collect(), links: vec![Vec::new(); terms.len()] };
        for equation in equations {
            closure.join(
                closure.index(&equation.args[0]),
                closure.index(&equation.args[1]),
                Some(equation.clone()),
            );
        }
        let mut changed = true;
        while std::mem::take(&mut changed) {
            let mut seen = FxHashMap::default();
            for (index, term) in terms.iter().enumerate().filter(|(_, term)| !term.args.is_empty())
            {
                if let Some(key) = closure.key(term) {
                    changed |= closure.join(*seen.entry(key).or_insert(index), index, None);
                }
            }
        }
        closure
    }

    fn index(&self, term: &Term) -> usize {
        self.terms.get_index_of(term).expect("the term is known")
    }

    pub fn class(&self, term: &Term) -> usize {
        self.class[self.index(term)]
    }

    /// What two applications share when they are congruent.
    pub fn key(&self, term: &Term) -> Option<(Symbol, Vec<usize>)> {
        let Op::Apply(symbol) = &term.op else { return None };
        Some((symbol.clone(), term.args.iter().map(|arg| self.class(arg)).collect()))
    }

    fn join(&mut self, a: usize, b: usize, equation: Option<Term>) -> bool {
        let (old, new) = (self.class[a].max(self.class[b]), self.class[a].min(self.class[b]));
        if old != new {
            self.class.iter_mut().filter(|class| **class == old).for_each(|class| *class = new);
            self.links[a].push((b, equation.clone()));
            self.links[b].push((a, equation));
        }
        old != new
    }

    /// Derives `a = b`, and adds the equations that it takes to `assumed`.
    pub fn explain(&self, a: &Term, b: &Term, assumed: &mut IndexSet<Term>) -> Derivation {
        let mut path = Vec::new();
        self.route(self.index(a), self.index(b), None, &mut path);
        let steps = path.into_iter().map(|(from, (to, equation))| match equation {
            Some(equation) => {
                let step = Derivation::Assumed(assumed.insert_full(equation.clone()).0);
                if equation.args[0] == self.terms[from] {
                    step
                } else {
                    Derivation::Symmetric(step.into())
                }
            }
            None => self.explain_arguments(&self.terms[from], &self.terms[*to], assumed),
        });
        steps
            .reduce(|a, b| Derivation::Transitive(a.into(), b.into()))
            .unwrap_or(Derivation::Reflexive(a.clone()))
    }

    /// Derives that two congruent applications are equal.
    pub fn explain_arguments(
        &self,
        a: &Term,
        b: &Term,
        assumed: &mut IndexSet<Term>,
    ) -> Derivation {
        Derivation::Congruent(
            a.clone(),
            b.clone(),
            a.args.iter().zip(&b.args).map(|(a, b)| self.explain(a, b, assumed)).collect(),
        )
    }

    fn route<'s>(
        &'s self,
        from: usize,
        to: usize,
        previous: Option<usize>,
        path: &mut Vec<(usize, &'s Link)>,
    ) -> bool {
        from == to
            || self.links[from].iter().filter(|link| Some(link.0) != previous).any(|link| {
                path.push((from, link));
                self.route(link.0, to, Some(from), path) || path.pop().is_none()
            })
    }
}

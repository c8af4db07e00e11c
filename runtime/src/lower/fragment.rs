//! Whether formulas are in the decidable fragment: stratified effectively propositional logic.

use itertools::Itertools;
use quorate_dsl::ir::Quantifier;

use super::{Form, System};
use crate::logic::{Op, Term, Type, Var};

/// Each element of one carrier calls for an element of another.
struct Edge {
    from: usize,
    to: usize,
    cause: String,
}

/// Queries are decidable while it has no cycle.
pub struct SortGraph {
    edges: Vec<Edge>,
    /// Whether each carrier has a fixed size, so that an edge to it is harmless.
    fixed: Vec<bool>,
}

impl System {
    pub fn sort_graph(&self) -> SortGraph {
        let fixed =
            self.signature.carriers.iter().map(|carrier| carrier.elements.is_some()).collect();
        let mut graph = SortGraph { edges: Vec::new(), fixed };
        for symbol in self.symbols() {
            for &param in &symbol.params {
                graph.add(param, symbol.result, format!("the map `{}`", symbol.name));
            }
        }
        for fact in self.axioms().cloned().chain(self.steps().flat_map(|step| step.facts())) {
            graph.visit(&fact, true, &mut Vec::new());
        }
        for requirement in self.goals.iter().flat_map(|goal| &goal.requirements) {
            graph.visit(&requirement.formula, false, &mut Vec::new());
            if requirement.form == Form::State {
                graph.visit(&requirement.formula, true, &mut Vec::new());
            }
        }
        graph
    }

    /// A note that names the quantifiers and maps on a cycle, if there is one.
    pub fn fragment_note(&self) -> Option<String> {
        let graph = self.sort_graph();
        let cycle = (0..self.signature.carriers.len())
            .find_map(|start| graph.path(start, start, &mut Vec::new()))?;
        let name = |carrier: usize| self.signature.carriers[carrier].ty.to_string();
        let lines = cycle
            .iter()
            .map(|edge| format!("\n  {} → {}: {}", name(edge.from), name(edge.to), edge.cause));
        Some(format!(
            "this model is outside the decidable fragment, so the solver may give up. These form a cycle:{}",
            lines.format("")
        ))
    }
}

impl SortGraph {
    /// Whether such an edge is there already, or would close no cycle.
    pub fn allows(&self, from: usize, to: usize) -> bool {
        self.fixed.get(to) == Some(&true)
            || self.edges.iter().any(|edge| (edge.from, edge.to) == (from, to))
            || (from != to && self.path(to, from, &mut Vec::new()).is_none())
    }

    /// Adds the edges, if it allows them all.
    pub fn orient(&mut self, edges: Vec<(usize, usize)>) {
        if edges.iter().all(|&(from, to)| self.allows(from, to)) {
            self.edges.extend(edges.into_iter().map(|(from, to)| Edge {
                from,
                to,
                cause: String::new(),
            }));
        }
    }

    fn add(&mut self, from: Type, to: Type, cause: String) {
        if let (Type::Carrier(from), Type::Carrier(to)) = (from, to)
            && !self.fixed[to]
        {
            self.edges.push(Edge { from, to, cause });
        }
    }

    fn visit(&mut self, term: &Term, positive: bool, universal: &mut Vec<Var>) {
        let depth = universal.len();
        if let Op::Quantifier(quantifier, vars) = &term.op {
            if (*quantifier == Quantifier::Forall) == positive {
                universal.extend(vars.iter().cloned());
            } else {
                for (outer, inner) in
                    universal.iter().filter(|v| term.free.contains(v)).cartesian_product(vars)
                {
                    let cause = match (inner.span, outer.span) {
                        (Some(inner), Some(outer)) => {
                            format!("the quantifier at {inner}, inside that at {outer}")
                        }
                        (Some(inner), None) => format!("the quantifier at {inner}"),
                        (None, _) => "every two quorums meet".into(),
                    };
                    self.add(outer.ty, inner.ty, cause);
                }
            }
        }
        for (position, arg) in term.args.iter().enumerate() {
            let signs: &[bool] = match (&term.op, position) {
                (Op::Iff, _) | (Op::Ite, 0) => &[false, true],
                (Op::Not | Op::Implies, 0) => &[!positive],
                _ => &[positive],
            };
            signs.iter().for_each(|&sign| self.visit(arg, sign, universal));
        }
        universal.truncate(depth);
    }

    fn path(&self, from: usize, to: usize, seen: &mut Vec<usize>) -> Option<Vec<&Edge>> {
        if seen.contains(&from) {
            return None;
        }
        seen.push(from);
        self.edges.iter().filter(|edge| edge.from == from).find_map(|edge| {
            let rest = if edge.to == to { Vec::new() } else { self.path(edge.to, to, seen)? };
            Some([edge].into_iter().chain(rest).collect())
        })
    }
}

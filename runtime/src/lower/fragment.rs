//! Whether a model is in the decidable fragment: stratified effectively propositional logic.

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

struct Graph<'a> {
    system: &'a System,
    edges: Vec<Edge>,
}

impl System {
    /// A note that names the quantifiers and maps on a cycle, if there is one.
    pub fn fragment_note(&self) -> Option<String> {
        let mut graph = Graph { system: self, edges: Vec::new() };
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

impl Graph<'_> {
    fn add(&mut self, from: Type, to: Type, cause: String) {
        if let (Type::Carrier(from), Type::Carrier(to)) = (from, to)
            && self.system.signature.carriers[to].elements.is_none()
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

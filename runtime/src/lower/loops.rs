//! A `for` loop as one bulk update: its body runs once, for a generic element.

use quorate_dsl::ir::{Binder, Effect, EffectMode, Expr, Region, Span};

use super::exec::Executor;
use super::symbolic::{Key, Symbolic};
use crate::logic::{Op, Term};

impl Executor<'_> {
    pub(super) fn repeat(&mut self, binder: &Binder, body: &Expr, effects: &[Effect], span: Span) {
        // Turns do not see each other's writes, so the shapes of the element may go one by one.
        for (element, within) in self.cases(binder, span) {
            let before = self.locals.clone();
            self.for_any(&binder.local, &element, &within, |this| this.run(body));
            let after = std::mem::replace(&mut self.locals, before);
            for effect in effects {
                if let Some((value, _)) = self.locals.get_mut(&effect.root) {
                    *value =
                        Turn { element: &element, effect }.widen(value, &after[&effect.root].0, 0);
                }
            }
        }
    }
}

struct Turn<'a> {
    element: &'a Key,
    effect: &'a Effect,
}

impl Turn<'_> {
    /// What all turns make of `old`, given that the generic one makes `new` of it.
    fn widen(&self, old: &Symbolic, new: &Symbolic, depth: usize) -> Symbolic {
        match (self.effect.path.get(depth), self.effect.mode) {
            (Some(&Region::Field(variant, index)), _) => {
                let field =
                    self.widen(&old.field(variant, index), &new.field(variant, index), depth + 1);
                old.with_field(variant, index, field)
            }
            (Some(Region::AnyKey), mode) => old.map_rows(|key, entry| {
                let mut new = new.lookup(key);
                if mode == EffectMode::Keyed(depth) {
                    // Only the turn whose element is this key writes here.
                    let mut element = Vec::new();
                    if self.element.shape.fit(key, &mut element).is(false) {
                        return entry;
                    }
                    new = new.substitute(&element);
                }
                self.widen(&entry, &new, depth + 1)
            }),
            (None, EffectMode::Keyed(_)) => new.clone(),
            (None, mode) => match old {
                Symbolic::Scalar(flag) => {
                    Symbolic::Scalar(self.accumulate(flag, &new.truth(), mode == EffectMode::Grows))
                }
                set => set.map_rows(|key, had| self.widen(&had, &new.lookup(key), depth)),
            },
        }
    }

    fn accumulate(&self, old: &Term, new: &Term, grows: bool) -> Term {
        let op = if grows { Op::Or } else { Op::And };
        let added = new.operands(&op).iter().filter(|part| !old.operands(&op).contains(part));
        let changed = Term::any(added.map(|part| part.with_sign(grows)));
        Term::exists_solved(&self.element.vars, &changed).ite(&Term::bool(grows), old)
    }
}

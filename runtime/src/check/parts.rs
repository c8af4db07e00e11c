//! What is known of the protocols that are fields of another. It is given to the search as hints.

use quorate_dsl::ir::{DataKind, PropertyKind, Ty};
use quorate_dsl::options::Options;

use super::{Check, Source};
use crate::clause::{Formula, Lemma};
use crate::lower::System;

impl Check {
    /// The invariants of each part, and the clauses that prove them. The whole may break them, so they are proved again.
    pub(super) fn inherited(&self, system: &System) -> Vec<Lemma> {
        let mut facts = Vec::new();
        self.gather(&system.model.state, Formula::State, &[], &mut facts);
        facts.into_iter().filter_map(|fact| Lemma::new(system, fact)).collect()
    }

    fn gather(&self, ty: &Ty, place: Formula, keys: &[(String, String)], facts: &mut Vec<Formula>) {
        match ty {
            Ty::Data(_)
                if let Some(protocol) = ty.protocol().filter(|_| place != Formula::State) =>
            {
                let options = Options {
                    no_certificate: Some(String::new()),
                    itf: None,
                    tla: None,
                    tlc: None,
                    ..(protocol.options)()
                };
                let check = Self {
                    options,
                    cancelled: self.cancelled.clone(),
                    is_silent: true,
                    ..Self::new(protocol)
                };
                let properties =
                    Source::Rust(protocol).model().into_iter().flat_map(|model| model.properties);
                let invariants =
                    properties.filter(|own| own.kind == PropertyKind::State && !own.is_sought);
                let invariants = invariants
                    .map(|own| Formula::Holds(Formula::State.into(), own.routine.name.into()));
                for mut fact in invariants
                    .chain(check.run().into_iter().flat_map(|report| report.stored.formulas()))
                {
                    fact.relocate(&place);
                    facts.push(if keys.is_empty() {
                        fact
                    } else {
                        Formula::Forall(keys.to_vec(), fact.into())
                    });
                }
            }
            Ty::Data(data) if data.kind == DataKind::Struct && ty.sequenced().is_none() => {
                for field in ty.fields() {
                    self.gather(
                        &field.ty,
                        Formula::Field(place.clone().into(), field.name.clone()),
                        keys,
                        facts,
                    );
                }
            }
            Ty::Map(key, entry) => {
                let name = format!("key{}", keys.len());
                let place = Formula::Index(place.into(), Formula::Var(name.clone()).into());
                self.gather(entry, place, &[keys, &[(name, key.to_string())]].concat(), facts);
            }
            _ => {}
        }
    }
}

//! What a verdict assumes of time.

use itertools::Itertools;
use quorate_dsl::ir::{Model, Ty};
use quorate_dsl::options::{Delays, Pairing, TimeDomain, TimeMode};

/// Whatever differs from textbook time, and for a claim about all runs, how good the clocks are.
pub fn scope(model: &Model, covers_all_runs: bool) -> Vec<String> {
    if !model.is_timed() {
        return Vec::new();
    }
    let TimeMode { domain, delays, pairing } = model.timing.mode;
    let pairing = match pairing {
        Pairing::None => None,
        Pairing::DelayFirst => Some("a delay before each action"),
        Pairing::DelaySecond => Some("a delay after each action"),
    };
    let delays = pairing.map(|_| match delays {
        Delays::Any => "delays >= 0",
        Delays::Positive => "delays > 0",
        Delays::AtLeastOne => "delays >= 1",
        Delays::Unit => "unit delays",
    });
    let (mut rates, mut has_perfect) = (Vec::new(), false);
    survey(&model.state, false, &mut rates, &mut has_perfect);
    let perfect = (has_perfect && covers_all_runs).then_some(if rates.is_empty() {
        "perfect clocks"
    } else {
        "other clocks perfect"
    });
    let mode = [(domain == TimeDomain::Integer).then_some("integer time"), pairing, delays]
        .into_iter()
        .flatten();
    mode.map(String::from)
        .chain(rates.into_iter().unique())
        .chain(perfect.map(String::from))
        .collect()
}

fn survey(ty: &Ty, drifts: bool, rates: &mut Vec<String>, has_perfect: &mut bool) {
    match ty {
        Ty::Clock => *has_perfect |= !drifts,
        Ty::Map(_, entry) => survey(entry, drifts, rates, has_perfect),
        Ty::Data(data) => {
            for field in data.variants.iter().flat_map(|variant| &variant.fields) {
                rates.extend(
                    field.rate.map(|[low, high]| {
                        format!("`{}` at a rate of {low} to {high}", field.name)
                    }),
                );
                survey(&field.ty, drifts || field.rate.is_some(), rates, has_perfect);
            }
        }
        _ => {}
    }
}

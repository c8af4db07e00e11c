//! Holds a solver's model to the real values of specs.

use itertools::Itertools;

use crate::logic::{Term, Theory, has_value};

/// About how many small arguments are tabulated for each spec.
const POINTS: f64 = 150.0;

/// If the model gives some call a wrong value: that each call is at a point where it has the right
/// one. The points are the model's own, and small ones.
pub fn tables(
    theory: &Theory,
    formulas: &[Term],
    in_model: &mut dyn FnMut(&Term) -> Option<i128>,
) -> Option<Vec<Term>> {
    let is_established = |call: &Term| {
        theory.position(call).is_some_and(|index| theory.functions[index].is_established())
    };
    let calls = formulas
        .iter()
        .flat_map(Term::calls)
        .unique()
        .filter(|call| call.free.is_empty() && is_established(call))
        .collect_vec();
    let value = |call: &Term, point: &[i128]| call.spec()?.meaning.as_ref()?(point);
    let points = calls
        .iter()
        .map(|call| call.args.iter().map(|arg| in_model(arg).unwrap_or(0)).collect_vec())
        .collect_vec();
    if calls
        .iter()
        .zip(&points)
        .all(|(call, point)| value(call, point).is_some_and(|value| in_model(call) == Some(value)))
    {
        return None;
    }
    let table = |(call, own): (&Term, Vec<i128>)| {
        let side = POINTS.powf(1.0 / call.args.len() as f64) as i128;
        let small = call.args.iter().map(|_| -side / 4..side - side / 4).multi_cartesian_product();
        Term::any(small.chain([own]).filter_map(|point| {
            let at = call.args.iter().zip(&point).map(|(arg, &n)| arg.equals(&Term::int(n)));
            Some(Term::all(at).and(&has_value(call, value(call, &point)?)))
        }))
    };
    Some(calls.iter().zip(points).map(table).collect())
}

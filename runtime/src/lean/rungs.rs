//! The tactics to try on a goal, cheapest first, as `cargo xtask bench-goals --rungs` measures them.

use std::sync::Arc;

use itertools::Itertools;

use super::nonlinear;
use super::printer::Printer;
use crate::logic::{Op, Signature, Term};

/// It changes with the rungs, so that a goal that they left open is tried again.
pub const REVISION: u32 = 1;

/// The last formula is the conclusion. `defined` has the names of the specs that Lean can unfold.
pub fn rungs(
    signature: &Arc<Signature>,
    printer: &mut Printer,
    formulas: &[Term],
    defined: &[String],
) -> Vec<(&'static str, String)> {
    let (conclusion, hypotheses) = formulas.split_last().expect("there is a conclusion");
    let unfolding = format!("grind [{}]", defined.join(", "));
    let mut rungs = vec![("omega", "(intros; omega)".to_owned())];
    let laws =
        nonlinear::laws(signature, printer, &Term::all(hypotheses.to_vec()).implies(conclusion));
    rungs.extend((!laws.is_empty()).then(|| ("division and products", format!("({laws}grind)"))));
    rungs.push(("grind", "grind".into()));
    rungs.extend((!defined.is_empty()).then(|| ("unfolding", unfolding.clone())));
    let is_variable = |arg: &Term| matches!(arg.op, Op::Apply(_)) && arg.args.is_empty();
    for call in conclusion
        .calls()
        .filter(|call| call.args.iter().all(is_variable) && call.args.iter().all_unique())
    {
        if call.spec().is_some_and(|spec| defined.contains(&printer.symbol(spec))) {
            rungs.push((
                "induction",
                format!("fun_induction {} <;> {unfolding}", printer.line(&call)),
            ));
        }
    }
    rungs.extend((!defined.is_empty()).then(|| ("evaluation", "quorate_evaluate".into())));
    rungs
}

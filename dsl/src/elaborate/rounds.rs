//! The rounds of a phase, each with what is sent in it.

use itertools::Itertools;

use super::specs::Specs;
use super::{ModelError, Result, routine};
use crate::ir::{Action, GoodRound, IntTy, Model, Rounds, Routine, Span, Ty};
use crate::syntax::{Module, Role};

/// The most values that the state of a process, a message, or the choices of a round may have.
const MAX_VALUES: usize = 256;

fn insist(holds: bool, span: Span, message: impl FnOnce() -> String) -> Result<()> {
    if holds { Ok(()) } else { Err(ModelError { span, message: message() }) }
}

fn insist_small(ty: &Ty, what: &str, span: Span) -> Result<()> {
    insist(ty.cardinality().is_some_and(|values| values <= MAX_VALUES), span, || {
        format!(
            "{what} must be made of `bool`s, enums and `Option`s, with {MAX_VALUES} values at most, which `{ty}` is not"
        )
    })
}

pub(super) fn good(
    module: &Module,
    specs: &Specs,
    (name, is_adjacent): (&str, bool),
) -> Result<GoodRound> {
    let found = module.functions.iter().find_map(|function| match function.role {
        Role::GoodRound { native, number, is_uniform } if function.name == name => {
            Some((function, native, number as usize - 1, is_uniform))
        }
        _ => None,
    });
    let (function, native, round, is_uniform) = found.expect("the macro has found it");
    let routine = routine(module, specs, function, native, 0)?;
    Ok(GoodRound { routine, round, is_uniform, is_adjacent })
}

/// Gives the model of one process its rounds.
pub(super) fn complete(model: &mut Model, module: &Module, specs: &Specs) -> Result<()> {
    let Some((group, census)) = module.group.clone() else { return Ok(()) };
    let (mut init, mut sends, mut rounds) = (None, Vec::new(), Vec::new());
    for function in &module.functions {
        match function.role {
            Role::Params(native) => init = Some(routine(module, specs, function, native, 0)?),
            Role::Send(native) => sends.push(routine(module, specs, function, native, 1)?),
            Role::Round { native, number, send } => {
                rounds.push((number, send, routine(module, specs, function, native, 1)?));
            }
            _ => {}
        }
    }
    rounds.sort_by_key(|(number, ..)| *number);
    let sent_in = |(_, name, round): &(u32, &str, Routine)| {
        let send = sends.iter().find(|send| send.name == *name).expect("the macro has found it");
        insist_small(&send.body.ty, "a message", send.span)?;
        insist(round.params[0].ty.counted() == Some(&send.body.ty), round.span, || {
            format!(
                "this round hears what `{name}` sends, so its first argument is a `&Counts<{}>`",
                send.body.ty
            )
        })?;
        Ok(send.clone())
    };
    let sends = rounds.iter().map(sent_in).try_collect()?;
    model.actions = rounds.into_iter().map(|(.., round)| Action::new(round, false)).collect();

    let span = model.init.span;
    insist_small(&model.state, "the state of a process", span)?;
    let steps = model.actions.iter().map(|round| (&round.routine, 1)).chain([(&model.init, 0)]);
    for (step, heard) in steps {
        let choices = step.params[heard..].iter().map(|param| param.ty.clone());
        insist_small(&Ty::tuple(choices.filter(|ty| *ty != group)), "the free choices", step.span)?;
    }
    for liveness in &model.liveness {
        for (at, GoodRound { routine, round, is_adjacent, .. }) in liveness.after.iter().enumerate()
        {
            let heard = &model.actions[*round].routine.params[0].ty;
            let fits = routine.params[0].ty == *heard
                && routine.params[1..].iter().all(|param| param.ty == group);
            insist(fits, routine.span, || {
                format!("this good round takes a `&{heard}`, and then at most a `&{group}`")
            })?;
            let follows = || (liveness.after[at - 1].round + 1) % model.actions.len() == *round;
            insist(!is_adjacent || follows(), liveness.routine.span, || {
                format!("`{}` is not the round that follows the one before it", routine.name)
            })?;
        }
    }
    let liveness = model.liveness.iter().map(|liveness| &liveness.routine);
    for property in model.properties.iter().map(|property| &property.routine).chain(liveness) {
        insist(property.params.iter().all(|param| param.ty == group), property.span, || {
            format!("besides states, a property takes only a `&{group}`")
        })?;
    }
    let marked = [Some(census.processes), census.byzantine, census.crashed, census.corrupted];
    for (position, field) in group.fields().iter().enumerate() {
        let is_plain = matches!(field.ty, Ty::Int(_)) && !marked.contains(&Some(position));
        insist(is_plain || field.ty == Ty::Int(IntTy::NAT), span, || {
            format!(
                "the parameters are integers, and the marked ones are `Nat`s: `{}` is not",
                field.name
            )
        })?;
    }
    if let Some(init) = &init {
        insist(init.params.iter().all(|param| matches!(param.ty, Ty::Int(_))), init.span, || {
            "the `#[init]` of the parameters takes only integers".into()
        })?;
    }
    model.rounds = Some(Rounds { group, init, sends, census });
    insist(
        !model.types().iter().any(|ty| ty.is_real() || matches!(ty, Ty::Sort(_)))
            && specs.borrow().is_empty(),
        span,
        || "a round-based protocol uses no sorts, times or recursive specs".into(),
    )
}

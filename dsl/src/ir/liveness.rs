//! Liveness properties of Rust models, and the fairness that they assume.

use super::{
    Binder, Compiled, Domain, Expr, Instance, Kind, Property, PropertyKind, Quantifier, Routine,
    Stop, Ty, Value,
};
use crate::lang::current_instance;
use crate::options::Options;

/// It holds for each choice of arguments. An action counts as enabled where it would change the state.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Fairness {
    #[default]
    None,
    /// It is not enabled for ever without being taken.
    Weak,
    /// It is not enabled again and again without being taken.
    Strong,
}

#[derive(Clone, Debug)]
pub struct Liveness {
    /// Of a state, it gives the premise and the goal.
    pub routine: Routine,
    pub kind: PropertyKind,
    /// Whether the premise counts only at the start, as that of `eventually` does.
    pub is_once: bool,
    /// The rounds that are assumed to come after the premise, in this order.
    pub after: Vec<GoodRound>,
    pub options: Options,
}

#[derive(Clone, Debug)]
pub struct GoodRound {
    /// It is true of what each process hears. Any other argument gets the parameters.
    pub routine: Routine,
    /// Its position in the phase, from 0.
    pub round: usize,
    /// Whether all processes hear the same.
    pub is_uniform: bool,
    /// Whether it comes straight after the good round before it.
    pub is_adjacent: bool,
}

impl Liveness {
    /// The premise and the goal.
    pub fn sides(
        &self,
        instance: &Instance,
        state: &Value,
        arguments: &[Value],
    ) -> Result<[bool; 2], Stop> {
        let result =
            self.routine.machine(instance, &[state], arguments).eval(&self.routine.body)?;
        Ok([0, 1].map(|side| result.as_data().1[side].as_bool()))
    }

    /// Every choice of its arguments, unless it is about rounds.
    pub fn choices(&self, instance: &Instance) -> Vec<Vec<Value>> {
        let all = Ty::tuple(self.routine.params.iter().map(|param| param.ty.clone()));
        instance.values(&all).iter().map(|choice| choice.as_data().1.to_vec()).collect()
    }

    /// The first position with the premise and with no goal from there on, in a run that repeats from `cycle`.
    pub fn unanswered(&self, sides: &[[bool; 2]], cycle: usize) -> Option<usize> {
        let quiet = sides.iter().rposition(|[_, goal]| *goal).map_or(0, |last| last + 1);
        let first = (quiet..sides.len()).find(|&at| sides[at][0]);
        first.filter(|&at| quiet <= cycle && (at == 0 || !self.is_once))
    }

    /// An invariant that is broken only by a panic of this property, if it could have one.
    pub fn totality(&self) -> Option<Property> {
        let Routine { name, body, params, native, .. } = &self.routine;
        let (mut params, native) = (params.clone(), native.clone().filter(|_| body.may_stop)?);
        let mut body = Expr::block(vec![body.clone(), Expr::bool(true)]);
        let own = (self.kind == PropertyKind::State).then(|| self.clone());
        for local in params.extract_if(.., |_| own.is_some()) {
            let binder = Binder { local, domain: Domain::All };
            body = Expr::test(Kind::Quantify(Quantifier::Forall, binder, body));
        }
        let native = Compiled::new(move |inputs| {
            let choices = own.as_ref().map_or(vec![vec![]], |own| own.choices(&current_instance()));
            choices.iter().for_each(|choice| drop(native.call(&[inputs, choice].concat())));
            Value::Bool(true)
        });
        let routine = Routine {
            name: format!("{name} returns").leak(),
            doc: "",
            borrowed: self.routine.borrowed[..params.len()].to_vec(),
            params,
            body,
            native: Some(native),
            ..self.routine
        };
        let options = Options { expect: Vec::new(), ..self.options.clone() };
        Some(Property { stands_for: Some(name), options, ..Property::new(routine, self.kind) })
    }
}

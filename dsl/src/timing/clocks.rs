//! The clocks of a state, and what a delay adds to each.

use std::sync::Arc;

use crate::ir::{
    Arith, Binder, Compare, Domain, Expr, Kind, Local, Projection, Quantifier, Rational, Ty,
};

/// Hands out locals that no routine of the model has.
pub struct Locals(pub usize);

impl Locals {
    pub fn fresh(&mut self, name: &str, ty: Ty) -> Local {
        self.0 += 1;
        Local { id: self.0, name: name.into(), ty }
    }
}

/// The clocks at one path through the state's type, which drift.
pub struct Drift {
    /// What each gains in a delay: a clock's reading, under the keys of the maps on the path.
    pub gain: Local,
    rate: [Rational; 2],
}

/// In the order in which [`advance`] meets them.
pub fn drifts(state: &Ty, locals: &mut Locals) -> Result<Vec<Drift>, String> {
    let mut drifts = Vec::new();
    let mut pending = vec![(state, String::new(), Vec::new(), None)];
    while let Some((ty, name, keys, rate)) = pending.pop() {
        match (ty, rate) {
            (Ty::Clock, Some(rate)) => {
                let table = |entry, key| Ty::Map(key, Arc::new(entry));
                let ty = keys.into_iter().rev().fold(Ty::Clock, table);
                drifts.push(Drift { gain: locals.fresh(&format!("{name}gain"), ty), rate });
            }
            (Ty::Map(key, entry), _) => {
                pending.push((entry, name, [keys, vec![key.clone()]].concat(), rate));
            }
            (Ty::Data(data), _) => {
                for field in data.variants.iter().flat_map(|variant| &variant.fields).rev() {
                    match field.rate {
                        Some(_) if !field.ty.has_clocks() => {
                            return Err(format!(
                                "`{}` has a rate, but holds no `Clock`",
                                field.name
                            ));
                        }
                        Some([low, high]) if low < Rational::ZERO || high < low => {
                            return Err(format!(
                                "the rate of `{}` is {low}..={high}: its ends must be in order, and not negative",
                                field.name
                            ));
                        }
                        _ => {}
                    }
                    let is_named = !field.name.starts_with(|c: char| c.is_ascii_digit());
                    let name =
                        if is_named { format!("{name}{}_", field.name) } else { name.clone() };
                    pending.push((&field.ty, name, keys.clone(), field.rate.or(rate)));
                }
            }
            _ => {}
        }
    }
    Ok(drifts)
}

impl Drift {
    /// That every gain is within the rate.
    pub fn allows(&self, delay: &Expr, locals: &mut Locals) -> Expr {
        let (mut gain, mut keys) = (Expr::local(&self.gain), Vec::new());
        while let Ty::Map(key, _) = &gain.ty {
            keys.push(locals.fresh("", (**key).clone()));
            gain = gain.project(&Projection::Key(Expr::local(&keys[keys.len() - 1])));
        }
        let times = |factor: i64, amount: &Expr| match factor {
            1 => amount.clone(),
            _ => Expr::real(factor.into()).arith(Arith::Mul, amount.clone()),
        };
        let [low, high] = self.rate;
        let within = times(*low.numer(), delay)
            .compare(Compare::Le, times(*low.denom(), &gain))
            .and(times(*high.denom(), &gain).compare(Compare::Le, times(*high.numer(), delay)));
        keys.into_iter().rev().fold(within, |body, local| {
            Expr::test(Kind::Quantify(
                Quantifier::Forall,
                Binder { local, domain: Domain::All },
                body,
            ))
        })
    }
}

/// The state after a part of a delay. `share` gives that part of what a clock gains in all of it.
pub fn advance(
    state: &Expr,
    (delay, drifts): (&Expr, &[Drift]),
    share: &dyn Fn(Expr) -> Expr,
    locals: &mut Locals,
) -> Expr {
    Advance { delay, drifts: drifts.iter(), share, locals, keys: Vec::new() }
        .part(state.clone(), false)
}

struct Advance<'a> {
    delay: &'a Expr,
    drifts: std::slice::Iter<'a, Drift>,
    share: &'a dyn Fn(Expr) -> Expr,
    locals: &'a mut Locals,
    keys: Vec<Projection>,
}

impl Advance<'_> {
    fn part(&mut self, old: Expr, drifts: bool) -> Expr {
        let ty = old.ty.clone();
        match &ty {
            Ty::Clock => {
                let gain = match drifts.then(|| self.drifts.next()).flatten() {
                    Some(drift) => self.keys.iter().fold(Expr::local(&drift.gain), Expr::project),
                    None => self.delay.clone(),
                };
                Expr { ty, ..old.arith(Arith::Add, (self.share)(gain)) }
            }
            Ty::Map(key, _) if ty.has_clocks() => {
                let key = self.locals.fresh("", (**key).clone());
                self.keys.push(Projection::Key(Expr::local(&key)));
                let entry = self.part(old.project(&self.keys[self.keys.len() - 1]), drifts);
                self.keys.pop();
                Expr::new(Kind::Tabulate(key, entry), ty)
            }
            Ty::Data(data) if ty.has_clocks() => {
                let mut cases = Vec::new();
                for (index, variant) in data.variants.iter().enumerate() {
                    let fields = variant.fields.iter().enumerate().map(|(position, field)| {
                        let part = old.clone().project(&Projection::Field(index, position));
                        self.part(part, drifts || field.rate.is_some())
                    });
                    cases.push(Expr::new(Kind::Construct(index, fields.collect()), ty.clone()));
                }
                match &cases[..] {
                    [only] => only.clone(),
                    // The other variants stay as they are, so that the tag is seen not to change.
                    _ => (cases.into_iter().enumerate().rev())
                        .filter(|(index, _)| {
                            data.variants[*index].fields.iter().any(|f| f.ty.has_clocks())
                        })
                        .fold(old.clone(), |rest, (index, case)| {
                            old.clone().is(index).branch(case, rest)
                        }),
                }
            }
            _ => old,
        }
    }
}

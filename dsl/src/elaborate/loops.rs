//! `for` loops, and the check that the order of their turns cannot matter.

use std::collections::HashSet;

use super::{Context, ModelError, Result, Target};
use crate::ir::{
    Effect, EffectMode, Expr, Kind, Label, Local, Place, Projection, Region, Span, Value,
};
use crate::syntax::{Node, Pattern};

const ORDER_MATTERS: &str = "the order of this loop's turns could matter here. A turn may change \
    a map at the loop's own element, and add to (or take from) a set that no turn reads. \
    To update a row of a map with pairs as keys, make it a map of maps";

impl Context<'_> {
    pub(super) fn for_loop(
        &mut self,
        pattern: &Pattern,
        source: &Node,
        body: &Node,
    ) -> Result<Expr> {
        let mut stream = self.stream(source)?;
        stream.name(pattern.to_string());
        let target = Target { label: self.fresh_id(), carries: None };
        let outer = self.turn.replace(target);
        let body = self.repeatedly(|this| {
            this.scoped(|this| {
                this.bind(pattern, &stream.item)?;
                this.value(body)
            })
        })?;
        let turn = std::mem::replace(&mut self.turn, outer).expect("it was set above");
        let (binder, body) =
            stream.around(turn.enclose(body), |kept, rest| kept.branch(rest, Expr::unit()));
        let effects = effects(&binder.local, &body)?;
        Ok(Expr::statement(Kind::For(binder, body, effects)))
    }
}

/// One use of a variable that is declared outside the loop.
struct Access {
    root: usize,
    path: Vec<Region>,
    /// The positions in the path at which the key is the loop's element.
    own_keys: Vec<usize>,
    manner: Manner,
    span: Span,
}

#[derive(Clone, Copy, PartialEq)]
enum Manner {
    Read,
    Write,
    Monotone(EffectMode),
}

struct Survey<'a> {
    element: &'a Local,
    inner: HashSet<usize>,
    labels: HashSet<Label>,
    accesses: Vec<Access>,
}

fn effects(element: &Local, body: &Expr) -> Result<Vec<Effect>> {
    let mut survey =
        Survey { element, inner: HashSet::new(), labels: HashSet::new(), accesses: Vec::new() };
    survey.visit(body)?;
    let accesses: Vec<_> =
        survey.accesses.iter().filter(|a| !survey.inner.contains(&a.root)).collect();
    let mut effects = Vec::new();
    for write in accesses.iter().filter(|access| access.manner != Manner::Read) {
        let overlaps = |other: &&&Access| {
            other.root == write.root && other.path.iter().zip(&write.path).all(|(a, b)| a == b)
        };
        let touching: Vec<_> = accesses.iter().filter(overlaps).collect();
        let keyed =
            write.own_keys.iter().find(|key| touching.iter().all(|o| o.own_keys.contains(key)));
        let mode = match (keyed, write.manner) {
            (Some(&key), _) => EffectMode::Keyed(key),
            (None, Manner::Monotone(mode)) if touching.iter().all(|o| o.manner == write.manner) => {
                mode
            }
            _ => return Err(ModelError { span: write.span, message: ORDER_MATTERS.into() }),
        };
        let effect = Effect { root: write.root, path: write.path.clone(), mode };
        if !effects.contains(&effect) {
            effects.push(effect);
        }
    }
    Ok(effects)
}

impl Survey<'_> {
    fn visit(&mut self, expr: &Expr) -> Result<()> {
        match &*expr.kind {
            Kind::Local(_) | Kind::Field(..) | Kind::Lookup(..) => return self.read(expr),
            Kind::Let(local, _) => self.inner.extend([local.id]),
            Kind::Scope(label, _) => self.labels.extend([*label]),
            Kind::Exit(label, _) if !self.labels.contains(label) => {
                let message =
                    "which turn leaves this loop would depend on the order: use `any` or `all`";
                return Err(ModelError { span: expr.span, message: message.into() });
            }
            Kind::Insert(place, _) => {
                self.write(place, Manner::Monotone(EffectMode::Grows), expr.span)
            }
            Kind::Remove(place, _) => {
                self.write(place, Manner::Monotone(EffectMode::Shrinks), expr.span)
            }
            Kind::Assign(place, value) => {
                let manner = match *value.kind {
                    Kind::Const(Value::Bool(true)) => Manner::Monotone(EffectMode::Grows),
                    Kind::Const(Value::Bool(false)) => Manner::Monotone(EffectMode::Shrinks),
                    _ => Manner::Write,
                };
                self.write(place, manner, expr.span);
            }
            _ => {}
        }
        expr.kind.children().into_iter().try_for_each(|child| self.visit(child))
    }

    fn read(&mut self, expr: &Expr) -> Result<()> {
        let mut path = Vec::new();
        let mut base = expr;
        loop {
            match &*base.kind {
                Kind::Field(whole, variant, index) => {
                    path.insert(0, Projection::Field(*variant, *index));
                    base = whole;
                }
                Kind::Lookup(map, key) => {
                    self.visit(key)?;
                    path.insert(0, Projection::Key(key.clone()));
                    base = map;
                }
                Kind::Local(root) => {
                    self.record(*root, &path, Manner::Read, expr.span);
                    return Ok(());
                }
                _ => return self.visit(base),
            }
        }
    }

    fn write(&mut self, place: &Place, manner: Manner, span: Span) {
        self.record(place.root.id, &place.path, manner, span);
    }

    fn record(&mut self, root: usize, steps: &[Projection], manner: Manner, span: Span) {
        let region = |step: &Projection| match *step {
            Projection::Field(variant, index) => Region::Field(variant, index),
            Projection::Key(_) => Region::AnyKey,
        };
        let is_own = |step: &Projection| matches!(step, Projection::Key(key) if matches!(*key.kind, Kind::Local(id) if id == self.element.id));
        let own_keys = (0..steps.len()).filter(|&i| is_own(&steps[i])).collect();
        self.accesses.push(Access {
            root,
            path: steps.iter().map(region).collect(),
            own_keys,
            manner,
            span,
        });
    }
}

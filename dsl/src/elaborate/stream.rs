//! Chains of iterator methods, and the quantifiers and sets that they end in.

use super::options::or_none;
use super::{Context, Operand, Result, block};
use crate::ir::{Arith, Binder, Compare, Domain, Expr, Kind, Projection, Quantifier, Ty};
use crate::syntax::{Node, Syntax};

pub(super) const UNCONSUMED: &str = "end an iterator where it starts, with `all`, `any`, `collect` to a `Set`, `max`, `min`, `extend` or `for`";

const SOURCES: [&str; 8] =
    ["iter", "into_iter", "keys", "values", "values_mut", "union", "intersection", "difference"];
const ADAPTERS: [&str; 5] = ["filter", "map", "filter_map", "copied", "cloned"];

/// What an iterator does for one element of its source.
pub(super) struct Stream {
    pub binder: Binder,
    stages: Vec<Stage>,
    pub item: Operand,
}

enum Stage {
    Run(Vec<Expr>),
    Keep(Expr),
}

impl Stream {
    /// Puts the stages around `body`. `keep` joins a filter's condition to what follows it.
    pub fn around(self, body: Expr, keep: impl Fn(Expr, Expr) -> Expr) -> (Binder, Expr) {
        let body = self.stages.into_iter().rev().fold(body, |rest, stage| match stage {
            Stage::Run(statements) => block(statements, rest),
            Stage::Keep(condition) => keep(condition, rest),
        });
        (self.binder, body)
    }

    /// Names the element after the first pattern that takes it whole.
    pub fn name(&mut self, name: String) {
        let whole = matches!(*self.item.read().kind, Kind::Local(id) if id == self.binder.local.id);
        if whole && &*self.binder.local.name == "_" {
            self.binder.local.name = name.into();
        }
    }
}

impl Node {
    pub(super) fn parameter_name(&self, position: usize) -> String {
        match &*self.kind {
            Syntax::Closure(params, _) if position < params.len() => params[position].to_string(),
            _ => "_".into(),
        }
    }
}

impl Context<'_> {
    /// The macro reserves the names of the sources, so syntax decides this.
    pub(super) fn is_stream(&self, node: &Node) -> bool {
        match &*node.kind {
            Syntax::All(_) | Syntax::Range { .. } => true,
            Syntax::Method(receiver, name, ..) => {
                SOURCES.contains(name) || (ADAPTERS.contains(name) && self.is_stream(receiver))
            }
            _ => false,
        }
    }

    /// An iterator, or a collection that stands for its own.
    pub(super) fn stream(&mut self, node: &Node) -> Result<Stream> {
        self.at(node, |this| match &*node.kind {
            Syntax::All(ty) => Ok(this.source(Domain::All, ty)),
            Syntax::Range { low, high, inclusive } => {
                let (low, high) = (this.frozen(low)?, this.frozen(high)?);
                let ty = low.ty.clone();
                let end = if *inclusive { high.arith(Arith::Add, Expr::int(1, &ty)) } else { high };
                Ok(this.source(Domain::Range(low, end), &ty))
            }
            Syntax::Method(receiver, name, arguments, _) if this.is_stream(node) => {
                if this.is_stream(receiver) {
                    let stream = this.stream(receiver)?;
                    this.repeatedly(|this| this.adapt(stream, name, arguments))
                } else {
                    this.open(receiver, name, arguments)
                }
            }
            _ => this.open(node, "iter", &[]),
        })
    }

    fn source(&mut self, domain: Domain, ty: &Ty) -> Stream {
        let local = self.fresh("_", ty);
        Stream {
            item: Operand::Value(Expr::local(&local)),
            binder: Binder { local, domain },
            stages: vec![],
        }
    }

    fn open(&mut self, collection: &Node, name: &str, arguments: &[Node]) -> Result<Stream> {
        let operand = self.settled(collection)?;
        let ty = operand.ty();
        if let (Ty::Map(key, _), "values_mut") = (&ty, name) {
            let stream = self.source(Domain::All, key);
            let entry = self.place(operand).then(Projection::Key(stream.item.read()));
            return Ok(Stream { item: Operand::MutRef(entry), ..stream });
        }
        let collection = self.freeze(operand.read());
        match (&ty, ty.element(), name, arguments) {
            (_, _, "iter", []) if ty.sequenced().is_some() => {
                let stream =
                    self.source(collection.clone().indices(), &collection.clone().length().ty);
                Ok(Stream { item: Operand::Value(collection.item(stream.item.read())), ..stream })
            }
            (Ty::Map(key, _), _, "iter" | "keys" | "values", []) => {
                let stream = self.source(Domain::All, key);
                let key = stream.item.read();
                let entry = collection.project(&Projection::Key(key.clone()));
                let item = match name {
                    "keys" => key,
                    "values" => entry,
                    _ => Expr::tuple(vec![key, entry]),
                };
                Ok(Stream { item: Operand::Value(item), ..stream })
            }
            (_, Some(element), "iter" | "into_iter", []) => {
                Ok(self.source(Domain::Members(collection), &element))
            }
            (_, Some(element), "union", [other]) => {
                let both = Expr::new(Kind::Union(collection, self.frozen(other)?), ty.clone());
                Ok(self.source(Domain::Members(both), &element))
            }
            (_, Some(element), "intersection" | "difference", [other]) => {
                let mut stream = self.source(Domain::Members(collection), &element);
                let shared = self.frozen(other)?.contains(stream.item.read());
                stream.stages.push(Stage::Keep(if name == "difference" {
                    shared.negate()
                } else {
                    shared
                }));
                Ok(stream)
            }
            _ => self.error(format!("a protocol cannot iterate over `{ty}` with `{name}`")),
        }
    }

    fn adapt(&mut self, mut stream: Stream, name: &str, arguments: &[Node]) -> Result<Stream> {
        let [closure] = arguments else { return Ok(stream) };
        let result = self.feed(&mut stream, closure)?;
        if name == "filter" {
            stream.stages.push(Stage::Keep(result));
            return Ok(stream);
        }
        let start = self.statements.len();
        let mut item = self.freeze(result);
        stream.stages.push(Stage::Run(self.statements.split_off(start)));
        if name == "filter_map" {
            stream.stages.push(Stage::Keep(item.clone().is(1)));
            item = item.project(&Projection::Field(1, 0));
        }
        Ok(Stream { item: Operand::Value(item), ..stream })
    }

    fn feed(&mut self, stream: &mut Stream, closure: &Node) -> Result<Expr> {
        let Operand::Value(item) = stream.item.clone() else {
            return self.error("use `values_mut` directly in a `for` loop");
        };
        stream.name(closure.parameter_name(0));
        self.repeatedly(|this| this.apply(closure, &[item]))
    }

    pub(super) fn consume(
        &mut self,
        source: &Node,
        name: &str,
        arguments: &[Node],
        ty: Option<&Ty>,
    ) -> Result<Expr> {
        match (name, arguments) {
            ("all" | "any", [test]) => {
                let mut stream = self.stream(source)?;
                let body = self.feed(&mut stream, test)?;
                let (quantifier, (binder, body)) = match name {
                    "all" => (Quantifier::Forall, stream.around(body, Expr::implies)),
                    _ => (Quantifier::Exists, stream.around(body, Expr::and)),
                };
                Ok(Expr::test(Kind::Quantify(quantifier, binder, body)))
            }
            ("contains", [value]) if let Syntax::Range { low, high, inclusive } = &*source.kind => {
                let (low, high, value) =
                    (self.frozen(low)?, self.frozen(high)?, self.frozen(value)?);
                let below =
                    value.clone().compare(if *inclusive { Compare::Le } else { Compare::Lt }, high);
                Ok(self.comparison(Compare::Le, low, value)?.and(below))
            }
            ("collect", []) if matches!(ty, Some(Ty::Set(_))) => self.collect(source),
            ("max" | "min", []) if self.is_property || self.repeated => self.error(format!(
                "`{name}` of an iterator cannot be reached from a property, a closure or a loop: \
                 say it with `all` and `any`"
            )),
            ("max" | "min", []) => {
                let set = self.collect(source)?;
                let element = set.ty.element().expect("`collect` builds a set");
                if !element.is_ordered() {
                    return self.error(format!("`{element}` has no order in a protocol"));
                }
                let result = self.fresh(name, &Ty::option(element));
                let ty = result.ty.clone();
                Ok(Expr::new(Kind::Extreme { greatest: name == "max", set, result }, ty))
            }
            _ => self.error(UNCONSUMED),
        }
    }

    pub(super) fn collect(&mut self, source: &Node) -> Result<Expr> {
        let stream = self.stream(source)?;
        let item = stream.item.read();
        if item.ty.has_collections() {
            return self.error(format!("`{}` cannot be in a set of a protocol", item.ty));
        }
        let ty = Ty::Set(item.ty.clone().into());
        let (binder, body) = stream.around(item.some(), or_none);
        Ok(Expr::new(Kind::Collect(binder, body), ty))
    }

    pub(super) fn quantify(
        &mut self,
        universal: bool,
        types: &[Ty],
        predicate: &Node,
    ) -> Result<Expr> {
        let locals: Vec<_> = types
            .iter()
            .enumerate()
            .map(|(i, ty)| self.fresh(&predicate.parameter_name(i), ty))
            .collect();
        let values: Vec<_> = locals.iter().map(Expr::local).collect();
        let body = self.repeatedly(|this| this.apply(predicate, &values))?;
        let quantifier = if universal { Quantifier::Forall } else { Quantifier::Exists };
        Ok(locals.into_iter().rev().fold(body, |body, local| {
            Expr::test(Kind::Quantify(quantifier, Binder { local, domain: Domain::All }, body))
                .at(self.span)
        }))
    }
}

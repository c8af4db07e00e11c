//! Calls of functions, methods and closures.

use std::mem;

use super::{Context, Operand, Result};
use crate::ir::{Compare, Expr, Kind, Place, Ty};
use crate::syntax::{Binding, Function, Node, Passing, Pattern, Syntax};

impl Context<'_> {
    pub(super) fn call(
        &mut self,
        identity: &str,
        arguments: &[Node],
        ty: Option<&Ty>,
    ) -> Result<Expr> {
        if let Some(function) = self.functions.iter().find(|function| function.identity == identity)
        {
            return self.invoke(function, None, arguments);
        } else if let Some(function) = self.foreign(ty, |function| function.identity == identity) {
            return self.invoke(&function, None, arguments);
        }
        match ty.map(|ty| self.build_collection(identity, arguments, ty)).transpose()?.flatten() {
            Some(collection) => Ok(collection),
            None => {
                self.error(format!("`{identity}` is defined outside the protocol: move it inside"))
            }
        }
    }

    /// `used` says whether anything looks at the result.
    pub(super) fn method(
        &mut self,
        receiver: &Node,
        name: &str,
        arguments: &[Node],
        ty: Option<&Ty>,
        used: bool,
    ) -> Result<Expr> {
        if self.is_stream(receiver) {
            return self.consume(receiver, name, arguments, ty);
        }
        let receiver = self.settled(receiver)?;
        let own = receiver.ty();
        let defined = |f: &Function| f.is_method && f.name == name && f.params[0].ty == own;
        if let Some(function) = self.functions.iter().find(|function| defined(function)) {
            return self.invoke(function, Some(receiver), arguments);
        } else if let Some(function) = self.foreign(Some(&own), defined) {
            return self.invoke(&function, Some(receiver), arguments);
        }
        let result = match (&own, name, arguments) {
            (_, "clone", []) => Some(receiver.read()),
            (_, "max" | "min", [other]) => {
                let (a, b) = (self.freeze(receiver.read()), self.frozen(other)?);
                let op = if name == "max" { Compare::Ge } else { Compare::Le };
                Some(self.comparison(op, a.clone(), b.clone())?.branch(a, b))
            }
            (Ty::Clock, "elapsed", []) => Some(receiver.read().to_real()),
            (Ty::Clock, "reset", []) => {
                let zero = Expr { ty: Ty::Clock, ..Expr::real(0.into()) };
                Some(Expr::statement(Kind::Assign(self.place(receiver), zero)))
            }
            (Ty::Int(_), ..) => self.integer_method(receiver.read(), name, arguments)?,
            _ if own.counted().is_some() => self.counts_method(receiver, name, arguments)?,
            _ if own.sequenced().is_some() => self.seq_method(receiver, name, arguments)?,
            (Ty::Bool, ..) => self.bool_method(receiver.read(), name, arguments)?,
            (Ty::Data(_), ..) if own.optional().is_some() => {
                self.option_method(receiver, name, arguments)?
            }
            _ => self.collection_method(receiver, name, arguments, used)?,
        };
        match result {
            Some(result) => Ok(result),
            None => self.error(format!(
                "a protocol has no method `{name}` on `{own}`: define it inside the protocol"
            )),
        }
    }

    pub(super) fn invoke(
        &mut self,
        function: &Function,
        receiver: Option<Operand>,
        nodes: &[Node],
    ) -> Result<Expr> {
        let mut arguments = Vec::new();
        let mut receiver = receiver;
        let mut nodes = nodes.iter();
        for param in &function.params {
            let operand = match receiver.take() {
                Some(receiver) => receiver,
                None => {
                    let node = nodes.next().expect("rustc counted the arguments");
                    self.operand(if let Syntax::Borrow(place) = &*node.kind {
                        place
                    } else {
                        node
                    })?
                }
            };
            if operand.ty() != param.ty && !operand.ty().any(|ty| *ty == Ty::Never) {
                return self.error(format!(
                    "`{}` is not `{}` in a protocol",
                    operand.ty(),
                    param.ty
                ));
            }
            arguments.push(match (param.passing, operand) {
                (Passing::Mutable, operand) => Operand::MutRef(self.place(operand)),
                // Nothing writes behind a live reference, and a loop's reads stay narrow this way.
                (Passing::Shared, Operand::MutRef(place) | Operand::Place(place))
                    if nodes.as_slice().iter().all(Node::is_plain) =>
                {
                    Operand::MutRef(place)
                }
                (_, operand) => Operand::Value(self.freeze(operand.read())),
            });
        }
        Ok(Expr {
            ty: function.result.clone(),
            ..self.inline(function, &function.body, arguments)?
        })
    }

    pub(super) fn inline(
        &mut self,
        function: &Function,
        body: &Node,
        arguments: Vec<Operand>,
    ) -> Result<Expr> {
        if self.calls.contains(&function.identity) {
            return self.error(format!(
                "`{}` calls itself, which only a `#[spec(decreases = …)]` may",
                function.name
            ));
        }
        self.calls.push(function.identity);
        let outer = mem::take(&mut self.names);
        let body = self.frame(|this| {
            for (param, argument) in function.params.iter().zip(arguments) {
                match (&param.pattern, param.passing, argument) {
                    (pattern, Passing::Shared, Operand::MutRef(place)) => {
                        this.alias(pattern, place)?
                    }
                    (pattern, _, argument) => this.bind(pattern, &argument)?,
                }
            }
            this.value(body)
        })?;
        self.names = outer;
        self.calls.pop();
        Ok(body)
    }

    /// Binds a shared reference to the place itself, where the pattern is a plain name.
    fn alias(&mut self, pattern: &Pattern, place: Place) -> Result<()> {
        match pattern {
            Pattern::Bind { name, mode: Binding::Plain, inner }
                if matches!(**inner, Pattern::Wild) =>
            {
                self.names.push((name, Operand::Place(place)));
                Ok(())
            }
            _ => self.bind(pattern, &Operand::Place(place)),
        }
    }

    pub(super) fn apply(&mut self, closure: &Node, arguments: &[Expr]) -> Result<Expr> {
        let Syntax::Closure(params, body) = &*closure.kind else {
            return self.at(closure, |this| this.error("write a closure here"));
        };
        self.frame(|this| {
            for (param, argument) in params.iter().zip(arguments) {
                this.bind(param, &Operand::Value(argument.clone()))?;
            }
            this.value(body)
        })
    }

    fn bool_method(
        &mut self,
        receiver: Expr,
        name: &str,
        arguments: &[Node],
    ) -> Result<Option<Expr>> {
        let condition = self.freeze(receiver);
        let value = match (name, arguments) {
            ("then_some", [value]) => {
                let value = self.value(value)?;
                self.freeze(value)
            }
            ("then", [closure]) => self.apply(closure, &[])?,
            _ => return Ok(None),
        };
        let none = Expr::none(value.ty.clone());
        Ok(Some(condition.branch(value.some(), none)))
    }
}

impl Node {
    /// Whether it is evident that evaluating this writes nothing.
    fn is_plain(&self) -> bool {
        match &*self.kind {
            Syntax::Const(..) | Syntax::Var(_) => true,
            Syntax::Field(inner, _) | Syntax::Borrow(inner) | Syntax::Deref(inner) => {
                inner.is_plain()
            }
            Syntax::Index(map, key) => map.is_plain() && key.is_plain(),
            _ => false,
        }
    }
}

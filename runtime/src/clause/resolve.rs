//! Checks a formula against a model, and gives it both as IR and as Rust.

use itertools::Itertools;
use quorate_dsl::ir::{
    Arith, Binder, Compare, DataKind, Domain, Expr, IntTy, Kind, Local, Projection, PropertyKind,
    Quantifier, Ty,
};

use super::Formula;
use crate::logic::{Term, Var};
use crate::lower::System;

/// A closed formula that fits the model.
#[derive(Clone)]
pub struct Lemma {
    pub formula: Formula,
    pub rust: String,
    pub term: Term,
}

impl Lemma {
    /// `None` if a name or a type does not fit.
    pub fn new(system: &System, formula: Formula) -> Option<Self> {
        let (_, term, rust) = formula.resolve(system, &[])?;
        Some(Self { formula, rust, term })
    }
}

impl Formula {
    /// The parameters, the meaning and the Rust, where `0`, `1` and so on have these kinds.
    pub(super) fn resolve(
        &self,
        system: &System,
        kinds: &[usize],
    ) -> Option<(Vec<Var>, Term, String)> {
        let mut resolver = Resolver { system, names: Vec::new(), next_id: Local::FIRST };
        let declare = |(position, &kind): (usize, &usize)| {
            let ty = &system.kinds[kind];
            (
                resolver.declare(&position.to_string(), ty),
                Var::new("", system.signature.scalar(ty), None),
            )
        };
        let locals = kinds.iter().enumerate().map(declare).collect_vec();
        let resolved = resolver.of_type(self, &Ty::Bool)?;
        let term = system.term(&resolved.expr, &locals);
        Some((locals.into_iter().map(|(_, var)| var).collect(), term, resolved.rust))
    }
}

/// How tightly Rust binds an expression.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Binding {
    Or,
    And,
    Comparison,
    Sum,
    Product,
    Prefix,
    Postfix,
}

#[derive(Clone)]
struct Resolved {
    expr: Expr,
    rust: String,
    binding: Binding,
}

impl Resolved {
    fn new(expr: Expr, rust: String) -> Self {
        Self { expr, rust, binding: Binding::Postfix }
    }

    fn at(&self, binding: Binding) -> String {
        if self.binding < binding { format!("({})", self.rust) } else { self.rust.clone() }
    }
}

struct Resolver<'a> {
    system: &'a System,
    names: Vec<(String, Resolved)>,
    next_id: usize,
}

/// Raw syntax keeps a name that is a keyword legal.
pub fn identifier(name: &str) -> String {
    const KEYWORDS: &str = "abstract as async await become box break const continue do dyn else enum extern false \
        final fn for gen if impl in let loop macro match mod move mut override priv pub ref return static struct \
        trait true try type typeof unsafe unsized use virtual where while yield";
    if KEYWORDS.split(' ').contains(&name) { format!("r#{name}") } else { name.into() }
}

impl Resolver<'_> {
    fn declare(&mut self, name: &str, ty: &Ty) -> Local {
        self.next_id += 1;
        let local = Local { id: self.next_id, name: name.into(), ty: ty.clone() };
        self.names.push((name.into(), Resolved::new(Expr::local(&local), name.into())));
        local
    }

    fn of_type(&mut self, formula: &Formula, ty: &Ty) -> Option<Resolved> {
        let Formula::Make(name, fields) = formula else {
            if *ty == Ty::Int(IntTy::INT) {
                return self.number(formula).filter(|number| !number.expr.ty.is_real());
            }
            return self.infer(formula).filter(|resolved| resolved.expr.ty == *ty);
        };
        let data = ty.as_data()?;
        let (index, variant) = data
            .variants
            .iter()
            .find_position(|v| v.name == name && v.fields.len() == fields.len())?;
        let parts =
            fields.iter().zip(&variant.fields).map(|(part, field)| self.of_type(part, &field.ty));
        let (exprs, texts): (Vec<_>, Vec<_>) =
            parts.map(|part| part.map(|p| (p.expr, p.rust))).collect::<Option<_>>()?;
        Some(Resolved::new(
            Expr::new(Kind::Construct(index, exprs), ty.clone()),
            data.rust(index, &texts),
        ))
    }

    fn infer(&mut self, formula: &Formula) -> Option<Resolved> {
        Some(match formula {
            Formula::State => Resolved::new(
                Expr::new(Kind::Local(Local::STATE), self.system.model.state.clone()),
                "self".into(),
            ),
            Formula::Var(name) => self.names.iter().rfind(|(bound, _)| bound == name)?.1.clone(),
            Formula::Bool(truth) => Resolved::new(Expr::bool(*truth), truth.to_string()),
            Formula::Field(base, name) => {
                let base = self.infer(base)?;
                let data = base
                    .expr
                    .ty
                    .as_data()
                    .filter(|d| matches!(d.kind, DataKind::Struct | DataKind::Tuple))?;
                let step = Projection::Field(0, data.variants[0].position(name)?);
                let part = match base.expr.ty.sequenced() {
                    Some(_) => (name == "len").then(|| "len()".into())?,
                    None => identifier(name),
                };
                Resolved::new(
                    base.expr.clone().project(&step),
                    format!("{}.{part}", base.at(Binding::Postfix)),
                )
            }
            Formula::Get(seq, index) => {
                let (seq, nat) = (self.infer(seq)?, Ty::Int(IntTy::NAT));
                let (item, index) = (seq.expr.ty.sequenced()?, self.of_type(index, &nat)?);
                let is_inside = Expr::int(0, &nat)
                    .compare(Compare::Le, index.expr.clone())
                    .and(index.expr.clone().compare(Compare::Lt, seq.expr.clone().length()));
                let expr = is_inside
                    .branch(seq.expr.clone().item(index.expr).some(), Expr::none(item.clone()));
                Resolved::new(
                    expr,
                    format!("{}.get({}).cloned()", seq.at(Binding::Postfix), index.rust),
                )
            }
            Formula::Holds(part, name) => self.invariant_of(part, name)?,
            Formula::Index(map, key) => {
                let map = self.infer(map)?;
                let Ty::Map(key_ty, _) = &map.expr.ty else { return None };
                let key = self.of_type(key, key_ty)?;
                let rust = format!("{}[{}]", map.at(Binding::Postfix), key.rust);
                Resolved::new(map.expr.project(&Projection::Key(key.expr)), rust)
            }
            Formula::Matches { value, variant, fields, guard } => {
                self.matches(value, variant, fields, guard)?
            }
            Formula::Contains(set, member) => {
                let set = self.infer(set)?;
                let member = self.of_type(member, &set.expr.ty.element()?)?;
                let rust = format!(
                    "{}.contains(&{})",
                    set.at(Binding::Postfix),
                    member.at(Binding::Prefix)
                );
                Resolved::new(set.expr.contains(member.expr), rust)
            }
            Formula::Between(ring, elements) => {
                let ring = self.infer(ring)?;
                let Ty::Ring(sort) = ring.expr.ty else { return None };
                let [a, b, c] =
                    elements.each_ref().map(|element| self.of_type(element, &Ty::Sort(sort)));
                let (a, b, c) = (a?, b?, c?);
                let rust = format!(
                    "{}.between({}, {}, {})",
                    ring.at(Binding::Postfix),
                    a.rust,
                    b.rust,
                    c.rust
                );
                Resolved::new(Expr::test(Kind::Between(ring.expr, [a.expr, b.expr, c.expr])), rust)
            }
            Formula::Eq(a, b) => self.compare(Compare::Eq, "==", a, b)?,
            Formula::Lt(a, b) => self.compare(Compare::Lt, "<", a, b)?,
            Formula::Not(inner) => {
                let denied = match &**inner {
                    Formula::Eq(a, b) => self.compare(Compare::Eq, "!=", a, b)?,
                    Formula::Lt(a, b) => self.compare(Compare::Lt, ">=", a, b)?,
                    _ => {
                        let inner = self.of_type(inner, &Ty::Bool)?;
                        Resolved {
                            rust: format!("!{}", inner.at(Binding::Prefix)),
                            binding: Binding::Prefix,
                            ..inner
                        }
                    }
                };
                Resolved { expr: denied.expr.negate(), ..denied }
            }
            Formula::And(parts) => self.junction(parts, Binding::And)?,
            Formula::Or(parts) => self.junction(parts, Binding::Or)?,
            Formula::Implies(a, b) => {
                let (a, b) = (self.of_type(a, &Ty::Bool)?, self.of_type(b, &Ty::Bool)?);
                Resolved::new(a.expr.implies(b.expr), format!("implies!({}, {})", a.rust, b.rust))
            }
            Formula::Forall(vars, body) => {
                self.quantifier(Quantifier::Forall, "forall", vars, body)?
            }
            Formula::Exists(vars, body) => {
                self.quantifier(Quantifier::Exists, "exists", vars, body)?
            }
            Formula::Mul(a, b) => self.product(Arith::Mul, '*', a, b)?,
            Formula::Div(a, b) if matches!(**b, Formula::Int(1..)) => {
                self.product(Arith::Div, '/', a, b)?
            }
            Formula::Rem(a, b) if matches!(**b, Formula::Int(1..)) => {
                self.product(Arith::Rem, '%', a, b)?
            }
            Formula::Int(_)
            | Formula::Add(..)
            | Formula::Div(..)
            | Formula::Rem(..)
            | Formula::Make(..) => return None,
        })
    }

    fn invariant_of(&mut self, part: &Formula, name: &str) -> Option<Resolved> {
        let (part, known) = (self.infer(part)?, self.system.model.types());
        let model = part.expr.ty.protocol()?.model().ok()?;
        let property =
            model.property(name).filter(|own| own.kind == PropertyKind::State && !own.is_sought)?;
        // It can speak only of what the signature has.
        let is_new = |ty: &Ty| {
            let is_declared = matches!(ty, Ty::Sort(_) | Ty::Quorum(_))
                || ty.as_data().is_some_and(|data| data.kind == DataKind::Enum);
            is_declared && !known.contains(ty)
        };
        let mut fits = true;
        property.routine.body.walk(&mut |expr| {
            let bound = expr.kind.binder().map(|binder| &binder.local.ty);
            fits &= !matches!(*expr.kind, Kind::Call(..))
                && !bound.into_iter().chain([&expr.ty]).any(|ty| ty.any(is_new));
        });
        let rust = format!("{}.{}()", part.at(Binding::Postfix), identifier(name));
        let judge = Kind::Judge {
            test: property.routine.clone().into(),
            state: part.expr,
            on_panic: Some(false),
        };
        fits.then(|| Resolved::new(Expr::test(judge), rust))
    }

    fn junction(&mut self, parts: &[Formula], binding: Binding) -> Option<Resolved> {
        let is_and = binding == Binding::And;
        let parts: Vec<_> =
            parts.iter().map(|part| self.of_type(part, &Ty::Bool)).collect::<Option<_>>()?;
        let joined = parts.into_iter().reduce(|a, b| {
            let rust =
                format!("{} {} {}", a.at(binding), if is_and { "&&" } else { "||" }, b.at(binding));
            Resolved {
                expr: if is_and { a.expr.and(b.expr) } else { a.expr.or(b.expr) },
                rust,
                binding,
            }
        });
        joined.or_else(|| self.infer(&Formula::Bool(is_and)))
    }

    fn quantifier(
        &mut self,
        quantifier: Quantifier,
        word: &str,
        vars: &[(String, String)],
        formula: &Formula,
    ) -> Option<Resolved> {
        let depth = self.names.len();
        let mut locals = Vec::new();
        for (name, ty) in vars {
            locals.push(
                self.declare(name, self.system.kinds.iter().find(|kind| kind.to_string() == *ty)?),
            );
        }
        let body = self.of_type(formula, &Ty::Bool)?;
        let (integers, elements): (Vec<_>, Vec<_>) =
            locals.iter().partition(|local| matches!(local.ty, Ty::Int(_)));
        let universal = quantifier == Quantifier::Forall;
        let rust = integers.iter().rev().try_fold(body.rust, |inner, local| {
            self.over_members(&local.name, formula, universal, &inner)
        })?;
        self.names.truncate(depth);
        // A closure of a quantifier takes eight parameters at most.
        let rust = elements.chunks(8).rev().fold(rust, |body, locals| {
            format!(
                "{word}(|{}| {body})",
                locals.iter().map(|local| format!("{}: {}", local.name, local.ty)).join(", ")
            )
        });
        let bind = |body, local| {
            Expr::test(Kind::Quantify(quantifier, Binder { local, domain: Domain::All }, body))
        };
        Some(Resolved::new(locals.into_iter().rev().fold(body.expr, bind), rust))
    }

    /// Rust cannot range over all integers, so it takes those of a set that `body` asks about.
    fn over_members(
        &mut self,
        name: &str,
        body: &Formula,
        universal: bool,
        inner: &str,
    ) -> Option<String> {
        /// A pattern that binds the name, and whether it always matches.
        fn pattern(name: &str, member: &Formula, ty: &Ty) -> Option<(String, bool)> {
            let Formula::Make(variant, parts) = member else {
                return (*member == Formula::Var(name.into())).then(|| (name.into(), true));
            };
            let data = ty.as_data()?;
            let (index, variant) = data.variants.iter().find_position(|own| own.name == variant)?;
            let mut parts = parts.iter().zip(&variant.fields).enumerate();
            let (position, (text, always)) =
                parts.find_map(|(i, (part, field))| Some((i, pattern(name, part, &field.ty)?)))?;
            let fields = (0..variant.fields.len())
                .map(|i| if i == position { text.clone() } else { "_".into() });
            Some((data.rust(index, &fields.collect_vec()), always && data.variants.len() == 1))
        }
        body.memberships(universal).into_iter().find_map(|(set, member)| {
            let (set, word) = (self.infer(set)?, if universal { "all" } else { "any" });
            if set.expr.ty.sequenced().is_some() {
                let is_index = *member == Formula::Var(name.into());
                return is_index.then(|| {
                    format!("(0..{}.len()).{word}(|{name}| {inner})", set.at(Binding::Postfix))
                });
            }
            let (pattern, always) = pattern(name, member, &set.expr.ty.element()?)?;
            let closure = match always {
                true => format!("|{pattern}| {inner}"),
                false => {
                    format!("|member| match member {{ {pattern} => {inner}, _ => {universal} }}")
                }
            };
            Some(format!("{}.iter().{word}({closure})", set.at(Binding::Postfix)))
        })
    }

    fn matches(
        &mut self,
        value: &Formula,
        name: &str,
        fields: &[Option<String>],
        guard: &Formula,
    ) -> Option<Resolved> {
        let value = self.infer(value)?;
        let data = value.expr.ty.as_data()?.clone();
        let index =
            data.variants.iter().position(|v| v.name == name && v.fields.len() == fields.len())?;
        let depth = self.names.len();
        for (position, name) in fields.iter().enumerate() {
            let expr = value.expr.clone().project(&Projection::Field(index, position));
            let bound = name.as_ref().map(|name| {
                (
                    name.clone(),
                    Resolved { expr, rust: format!("*{name}"), binding: Binding::Prefix },
                )
            });
            self.names.extend(bound);
        }
        let condition = self.of_type(guard, &Ty::Bool)?;
        self.names.truncate(depth);
        let pattern = data.rust(
            index,
            &fields.iter().map(|name| name.clone().unwrap_or("_".into())).collect_vec(),
        );
        let guard = if *guard == Formula::Bool(true) {
            String::new()
        } else {
            format!(" if {}", condition.rust)
        };
        let rust = format!("matches!(&{}, {pattern}{guard})", value.at(Binding::Prefix));
        Some(Resolved::new(value.expr.is(index).and(condition.expr), rust))
    }

    fn compare(&mut self, op: Compare, symbol: &str, a: &Formula, b: &Formula) -> Option<Resolved> {
        if matches!(a, Formula::Int(_)) && !matches!(b, Formula::Int(_)) && op == Compare::Lt {
            return self.compare(Compare::Gt, if symbol == "<" { ">" } else { "<=" }, b, a);
        }
        let (mut left, mut right) = (Vec::new(), Vec::new());
        let (a, b) = if self.summands(a, &mut left).and(self.summands(b, &mut right)).is_some() {
            // `Nat` and `Int` cannot overflow in a proof, and `Int` holds any other integer.
            let types = left
                .iter()
                .chain(&right)
                .filter(|term| !is_constant(term))
                .map(|term| &term.expr.ty);
            let is_single =
                left.len() + right.len() == 2 && !left.iter().chain(&right).any(is_constant);
            let is_negative = |term: &Resolved| term.rust.starts_with('-');
            let keeps_type = types.clone().all_equal()
                && (is_single || types.clone().all(|ty| *ty == Ty::Int(IntTy::NAT)))
                && !left.iter().chain(&right).any(is_negative);
            (sum(left, keeps_type)?, sum(right, keeps_type)?)
        } else {
            let a = self.infer(a).filter(|a| op == Compare::Eq || a.expr.ty.is_ordered())?;
            let b = self.of_type(b, &a.expr.ty)?;
            if op == Compare::Eq && a.expr.ty.optional().is_some() && b.rust == "None" {
                let rust = format!(
                    "{}.{}()",
                    a.at(Binding::Postfix),
                    if symbol == "==" { "is_none" } else { "is_some" }
                );
                return Some(Resolved::new(a.expr.compare(op, b.expr), rust));
            }
            (a, b)
        };
        let rust = format!("{} {symbol} {}", a.at(Binding::Sum), b.at(Binding::Sum));
        Some(Resolved { expr: a.expr.compare(op, b.expr), rust, binding: Binding::Comparison })
    }

    fn number(&mut self, formula: &Formula) -> Option<Resolved> {
        let mut summands = Vec::new();
        self.summands(formula, &mut summands)?;
        sum(summands, false)
    }

    fn product(&mut self, op: Arith, symbol: char, a: &Formula, b: &Formula) -> Option<Resolved> {
        let (a, b) = (self.number(a)?, self.number(b)?);
        let rust = format!("{} {symbol} {}", a.at(Binding::Product), b.at(Binding::Prefix));
        let fits = !b.expr.ty.is_real() && (op == Arith::Mul || !a.expr.ty.is_real());
        fits.then(|| Resolved { expr: a.expr.arith(op, b.expr), rust, binding: Binding::Product })
    }

    fn summands(&mut self, formula: &Formula, summands: &mut Vec<Resolved>) -> Option<()> {
        match formula {
            Formula::Add(a, b) => {
                return self.summands(a, summands).and(self.summands(b, summands));
            }
            Formula::Int(n) => summands
                .push(Resolved::new(Expr::int((*n).into(), &Ty::Int(IntTy::INT)), n.to_string())),
            _ => summands.push(self.infer(formula).filter(|term| term.expr.ty.is_number())?),
        }
        Some(())
    }
}

fn is_constant(term: &Resolved) -> bool {
    matches!(*term.expr.kind, Kind::Const(_))
}

fn sum(summands: Vec<Resolved>, keeps_type: bool) -> Option<Resolved> {
    let widen = |term: Resolved| match keeps_type
        || term.expr.ty == Ty::Int(IntTy::INT)
        || term.expr.ty.is_real()
    {
        true => term,
        false => Resolved::new(term.expr.clone(), format!("({} as Int)", term.at(Binding::Prefix))),
    };
    summands.into_iter().map(widen).reduce(|a, b| Resolved {
        rust: format!("{} + {}", a.rust, b.rust),
        expr: a.expr.arith(Arith::Add, b.expr),
        binding: Binding::Sum,
    })
}

//! A transition system that is given by formulas.

mod model;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use itertools::Itertools;
use quorate_dsl::ir::{
    Arith, Compare, DataKind, DataTy, Expr, Field, Kind, Local, Rational, Style, Ty, Variant,
};

use crate::numbers;
use crate::source::{MAX_OPERATIONS, Place, Result, Source};

#[derive(Clone, PartialEq)]
pub enum Role {
    /// Chosen afresh at every step.
    Input,
    /// With the local of its next value.
    State(Local),
    Frozen,
}

pub struct Formula {
    pub expr: Expr,
    pub place: Place,
    /// The local that it gives a value to, if it is an assignment.
    pub assigns: Option<usize>,
}

/// A variable that stands for an input in properties.
struct Copied {
    input: Local,
    /// Its position among the variables.
    field: usize,
    /// Whether it has the input of the step before, and not one that could be given next.
    is_record: bool,
}

pub struct System<'s> {
    pub source: &'s Source<'s>,
    pub variables: Vec<(Local, Role)>,
    /// Where each variable is among them, by the number of its local and of its next value's.
    positions: BTreeMap<usize, usize>,
    pub init: Vec<Formula>,
    pub trans: Vec<Formula>,
    /// Each holds in every state, or of every step if it speaks of inputs.
    pub constraints: Vec<Formula>,
    pub conditions: Vec<Formula>,
    pub urgent: Vec<Formula>,
    pub properties: Vec<(String, Formula)>,
    /// By the number of the local, which is greater than those that the definition uses.
    definitions: BTreeMap<usize, (Local, Expr)>,
    copies: Vec<Copied>,
    locals: usize,
    operations: usize,
}

impl Formula {
    pub fn new(expr: Expr, place: &Place) -> Self {
        Self { expr, place: place.clone(), assigns: None }
    }
}

/// Parts that may panic come last, so that the others guard them wherever they are written.
pub fn junction(parts: Vec<Expr>, is_conjunction: bool) -> Expr {
    let parts = parts.into_iter().sorted_by_key(|part| part.may_stop);
    parts
        .tree_reduce(if is_conjunction { Expr::and } else { Expr::or })
        .unwrap_or(Expr::bool(is_conjunction))
}

pub fn state_type(fields: Vec<Field>) -> Ty {
    let variants = vec![Variant { name: "State", doc: "", style: Style::Named, fields }];
    Ty::Data(Arc::new(DataTy {
        home: None,
        kind: DataKind::Struct,
        name: "State",
        path: "State",
        doc: "",
        variants,
    }))
}

impl<'s> System<'s> {
    pub fn new(source: &'s Source<'s>) -> Self {
        Self {
            source,
            variables: Vec::new(),
            positions: BTreeMap::new(),
            init: Vec::new(),
            trans: Vec::new(),
            constraints: Vec::new(),
            conditions: Vec::new(),
            urgent: Vec::new(),
            properties: Vec::new(),
            definitions: BTreeMap::new(),
            copies: Vec::new(),
            locals: Local::FIRST,
            operations: 0,
        }
    }

    pub fn local(&mut self, name: &str, ty: &Ty) -> Local {
        self.locals += 1;
        Local { id: self.locals, name: name.into(), ty: ty.clone() }
    }

    pub fn declare(&mut self, variable: Local, role: Role) {
        let next = if let Role::State(next) = &role { Some(next.id) } else { None };
        let ids = [variable.id].into_iter().chain(next);
        self.positions.extend(ids.map(|id| (id, self.variables.len())));
        self.variables.push((variable, role));
    }

    pub fn count(&mut self, operations: usize, place: &Place) -> Result<()> {
        self.operations += operations;
        match self.operations > MAX_OPERATIONS {
            true => self.source.error(
                place,
                format!("once expanded, the model has over {MAX_OPERATIONS} operations"),
            ),
            false => Ok(()),
        }
    }

    /// An expression for the same value that is cheap to repeat. One that may panic has to run where it is used.
    pub fn share(&mut self, expr: Expr) -> Expr {
        if expr.may_stop || matches!(*expr.kind, Kind::Const(_) | Kind::Local(_)) {
            return expr;
        }
        let local = self.local("_", &expr.ty);
        self.definitions.insert(local.id, (local.clone(), expr));
        Expr::local(&local)
    }

    /// A name for the local that counts as a use of it only once it is given to [`Self::bind`].
    pub fn alias(&mut self, local: &Local) -> Local {
        self.local("_", &local.ty)
    }

    pub fn bind(&mut self, alias: Local, local: &Local) {
        self.definitions.insert(alias.id, (alias, Expr::local(local)));
    }

    /// One more use of what `share` gave.
    pub fn reuse(&mut self, shared: &Expr, place: &Place) -> Result<Expr> {
        let mut size = 0;
        shared.walk(&mut |_| size += 1);
        self.count(size, place).map(|()| shared.clone())
    }

    /// `a op b` by `compute`, which may repeat its operands. A division by zero is a panic.
    pub fn arithmetic(
        &mut self,
        compute: fn(Arith, Expr, Expr) -> Expr,
        (op, a, b): (Arith, Expr, Expr),
        place: &Place,
    ) -> Result<Expr> {
        let (a, b) = (self.share(a), self.share(b));
        let result = match (op, numbers::constant(&b)) {
            (Arith::Div | Arith::Rem, Some(x)) if x == Rational::ZERO => {
                return self.source.error(place, "this divides by zero");
            }
            (Arith::Div | Arith::Rem, None) => {
                let is_zero = b.clone().compare(Compare::Eq, numbers::int(0));
                numbers::unless(
                    is_zero,
                    "division by zero",
                    self.source.span(place),
                    compute(op, a, b),
                )
            }
            _ => compute(op, a, b),
        };
        self.reuse(&result, place)
    }

    /// The variables and definitions that these depend on, by the numbers of their locals.
    pub fn uses<'e>(&self, exprs: impl IntoIterator<Item = &'e Expr>) -> BTreeSet<usize> {
        let (mut used, mut pending) = (BTreeSet::new(), Vec::new());
        let note = |expr: &Expr, pending: &mut Vec<usize>| {
            expr.walk(&mut |part| {
                pending.extend(if let Kind::Local(id) = *part.kind { Some(id) } else { None })
            });
        };
        exprs.into_iter().for_each(|expr| note(expr, &mut pending));
        while let Some(id) = pending.pop() {
            if let (true, Some((_, value))) = (used.insert(id), self.definitions.get(&id)) {
                note(value, &mut pending);
            }
        }
        used
    }

    /// Each variable that it reads, in order, and whether it is the next value that is read.
    fn reads(
        &self,
        formula: &Formula,
    ) -> impl Iterator<Item = (&(Local, Role), bool)> + use<'_, 's> {
        let used = self.uses([&formula.expr]).into_iter();
        let placed = used.filter_map(|id| Some((*self.positions.get(&id)?, id))).sorted();
        placed
            .map(|(position, id)| (&self.variables[position], self.variables[position].0.id != id))
    }

    /// A variable of which the formula reads the next value.
    pub fn next_in(&self, formula: &Formula) -> Option<&Local> {
        self.reads(formula).find(|(_, is_next)| *is_next).map(|((variable, _), _)| variable)
    }

    /// The variables of this kind that it reads.
    pub fn read_by(&self, formula: &Formula, test: impl Fn(&Local, &Role) -> bool) -> Vec<Local> {
        self.reads(formula)
            .filter(|((variable, role), is_next)| !is_next && test(variable, role))
            .map(|((variable, _), _)| variable.clone())
            .collect()
    }

    pub fn inputs_in(&self, formula: &Formula) -> Vec<Local> {
        self.read_by(formula, |_, role| *role == Role::Input)
    }

    /// A property is judged for any inputs that the constraints allow, whether or not a step follows. So it
    /// reads copies of them in the state, which nothing else does. For a property of steps, they record the
    /// inputs that were given.
    fn copy_inputs(&mut self) {
        for position in 0..self.properties.len() {
            let Formula { expr, place, .. } = &self.properties[position].1;
            let (mut property, mut inputs) =
                (Formula::new(expr.clone(), place), self.inputs_in(&self.properties[position].1));
            let is_of_steps = self.next_in(&property).is_some();
            if !is_of_steps && !inputs.is_empty() {
                let premises = self.constraints.iter().filter(|formula| {
                    self.next_in(formula).is_none() && !self.inputs_in(formula).is_empty()
                });
                property.expr =
                    junction(premises.map(|formula| formula.expr.clone()).collect(), true)
                        .implies(property.expr);
                inputs = self.inputs_in(&property);
            }
            for input in inputs {
                if !self
                    .copies
                    .iter()
                    .any(|copy| (copy.input == input) && copy.is_record == is_of_steps)
                {
                    let name = if is_of_steps {
                        format!("last {}", input.name)
                    } else {
                        input.name.to_string()
                    };
                    self.copies.push(Copied {
                        input: input.clone(),
                        field: self.variables.len(),
                        is_record: is_of_steps,
                    });
                    let [variable, next] = [(); 2].map(|()| self.local(&name, &input.ty));
                    let is_given = Expr::local(&next).compare(Compare::Eq, Expr::local(&input));
                    self.trans.extend(is_of_steps.then(|| Formula::new(is_given, &property.place)));
                    self.declare(variable, Role::State(next));
                }
            }
            self.properties[position].1 = property;
        }
    }
}

//! ByMC's format: a threshold automaton.
//!
//! The state has a number for each parameter, shared variable and location, and each rule is an action.

mod expressions;
mod tokens;

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexMap;
use quorate_dsl::ir::{
    Action, Arith, Compare, Expr, Field, IntTy, Kind, Local, Model, Place, Projection, Property,
    PropertyKind, Routine, Span, Subject, Timing, Ty,
};
use quorate_dsl::options::Options;

use self::expressions::Parsed;
use self::tokens::{Token, Tokens};
use crate::Imported;
use crate::source::{Result, Source, keep};
use crate::system::state_type;
use crate::tck::{advice, routine};

const NAT: Ty = Ty::Int(IntTy::NAT);

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Parameter,
    Shared,
    Location,
}

struct Reader<'t> {
    tokens: Tokens<'t>,
    variables: IndexMap<&'t str, Role>,
    definitions: BTreeMap<&'t str, Parsed<'t>>,
    /// Its type is complete once the locations have been read.
    state: Local,
    /// The variables that have been read since this was cleared.
    mentioned: BTreeSet<usize>,
    /// Of the specification that is being read.
    tests: Vec<Routine>,
    nesting: usize,
    operations: usize,
    warnings: Vec<String>,
}

pub fn read(source: &Source) -> Result<Imported> {
    Reader {
        tokens: Tokens::new(source)?,
        variables: IndexMap::new(),
        definitions: BTreeMap::new(),
        state: Local { id: Local::STATE, name: "self".into(), ty: state_type(vec![]) },
        mentioned: BTreeSet::new(),
        tests: Vec::new(),
        nesting: 0,
        operations: 0,
        warnings: Vec::new(),
    }
    .automaton()
}

impl<'t> Reader<'t> {
    fn span(&self, part: &str) -> Span {
        self.tokens.source.span(&self.tokens.source.place(part))
    }

    fn warn(&mut self, part: &str, message: &str) {
        self.warnings.push(format!("{}: {message}", self.span(part)));
    }

    fn place(&self, variable: usize) -> Place {
        Place { root: self.state.clone(), path: vec![Projection::Field(0, variable)] }
    }

    fn require(&self, (condition, text): (Expr, &'static str)) -> Expr {
        let span = condition.span;
        Expr::statement(Kind::Require(condition, text)).at(span)
    }

    fn new_name(&mut self) -> Result<&'t str> {
        let name = self.tokens.name()?;
        if self.variables.contains_key(name)
            || self.definitions.contains_key(name)
            || matches!(name, "true" | "false")
        {
            return self.tokens.source.reject(name, format!("`{name}` already has a meaning"));
        }
        Ok(name)
    }

    fn variable(&mut self, role: Role) -> Result<usize> {
        let name = self.tokens.name()?;
        match self.variables.get_full(name) {
            Some((position, _, own)) if *own == role => Ok(position),
            _ => {
                let alike =
                    self.variables.iter().filter(|(_, own)| **own == role).map(|(name, _)| *name);
                let wanted = if role == Role::Shared { "shared variable" } else { "location" };
                self.tokens
                    .source
                    .reject(name, format!("`{name}` is no {wanted}{}", advice(name, alike)))
            }
        }
    }

    fn declare_state(&mut self) {
        let field = |name: &&str| Field { name: name.to_string(), doc: "", ty: NAT, rate: None };
        self.state.ty = state_type(self.variables.keys().map(field).collect());
    }

    /// The entries of a block, if it comes next. The count in its head is often wrong, and is not used.
    fn block<T>(
        &mut self,
        names: &[&str],
        mut entry: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut entries = Vec::new();
        if self.tokens.take_any(names).is_none() {
            return Ok(entries);
        } else if self.tokens.take("(") {
            self.tokens.number()?;
            self.tokens.expect(")")?;
        }
        self.tokens.expect("{")?;
        while !self.tokens.take("}") {
            entries.push(entry(self)?);
            self.tokens.expect(";")?;
        }
        Ok(entries)
    }

    fn declarations(&mut self) -> Result<()> {
        while let Some(keyword) =
            self.tokens.take_any(&["local", "shared", "parameters", "unknowns", "define"])
        {
            if keyword == "unknowns" {
                return self.tokens.source.reject(
                    keyword,
                    "`unknowns` asks for synthesis, which is not supported: give the thresholds",
                );
            }
            loop {
                let name = self.new_name()?;
                match keyword {
                    "shared" => drop(self.variables.insert(name, Role::Shared)),
                    "parameters" => drop(self.variables.insert(name, Role::Parameter)),
                    "define" => {
                        self.declare_state();
                        self.tokens.expect("==")?;
                        let term = self.term()?;
                        self.definitions.insert(name, term);
                    }
                    _ => {}
                }
                if !self.tokens.take(",") {
                    break;
                }
            }
            self.tokens.expect(";")?;
        }
        self.declare_state();
        Ok(())
    }

    fn location(&mut self) -> Result<()> {
        let name = self.new_name()?;
        self.variables.insert(name, Role::Location);
        self.tokens.expect(":")?;
        if !self.tokens.take("[]") {
            self.tokens.expect("[")?;
            while !self.tokens.take("]") {
                self.tokens.number()?;
                self.tokens.take_any(&[";", ","]);
            }
        }
        Ok(())
    }

    fn automaton(mut self) -> Result<Imported> {
        let Some(head) =
            self.tokens.take_any(&["skel", "thresholdAutomaton", "threshAuto", "ta", "TA"])
        else {
            return self.tokens.lacks("`skel` or `thresholdAutomaton`");
        };
        self.tokens.name()?;
        self.tokens.expect("{")?;
        self.declarations()?;
        let mut conditions = self.block(&["assumptions", "assume"], Self::condition)?;
        if self.tokens.peek() != "locations" {
            return self.tokens.lacks("a declaration, `assumptions` or `locations`");
        }
        self.block(&["locations"], Self::location)?;
        self.declare_state();
        self.mentioned.clear();
        conditions.extend(self.block(&["inits"], Self::condition)?);
        for (position, (name, role)) in self.variables.clone().into_iter().enumerate() {
            if role != Role::Parameter && !self.mentioned.contains(&position) {
                self.warn(
                    name,
                    &format!("`inits` leaves out `{name}`, so it starts at any natural number"),
                );
            }
        }
        let mut names = BTreeMap::new();
        let actions = self.block(&["rules"], |this| this.rule(&mut names))?;
        let mut names = BTreeSet::new();
        let properties = self.block(&["specifications"], |this| this.property(&mut names))?;
        if !self.tokens.take("}") {
            return self.tokens.lacks("`inits`, `rules`, `specifications` and `}`, in this order");
        } else if !self.tokens.peek().is_empty() {
            return self.tokens.lacks("the end of the file");
        } else if properties.is_empty() {
            return self
                .tokens
                .source
                .reject(self.tokens.last, "there is no specification to check");
        }
        let model = Model {
            name: self.tokens.source.stem,
            doc: "",
            init: self.init(head, conditions),
            state: self.state.ty,
            actions,
            properties,
            liveness: Vec::new(),
            subject: Subject::Protocol,
            specs: Vec::new(),
            lemmas: Vec::new(),
            timing: Timing::default(),
            rounds: None,
        };
        Ok(Imported { warnings: self.warnings, ..Imported::new(model, Options::default()) })
    }

    fn init(&self, head: &str, conditions: Vec<(Expr, &'static str)>) -> Routine {
        let choice = |(name, id)| Local { id, name: format!("{name}'").into(), ty: NAT };
        let params: Vec<_> = self.variables.keys().zip(Local::FIRST..).map(choice).collect();
        let state = Expr::new(
            Kind::Construct(0, params.iter().map(Expr::local).collect()),
            self.state.ty.clone(),
        );
        let mut statements = vec![Expr::statement(Kind::Let(self.state.clone(), state))];
        statements.extend(conditions.into_iter().map(|condition| self.require(condition)));
        statements.push(Expr::local(&self.state));
        routine("init", self.span(head), params, Expr::block(statements))
    }

    /// The numbers of rules repeat, so `names` counts the uses of each name.
    fn rule(&mut self, names: &mut BTreeMap<String, usize>) -> Result<Action> {
        let number = if self.tokens.is_at(Token::Name) {
            self.tokens.advance()
        } else {
            self.tokens.number()?
        };
        self.tokens.expect(":")?;
        let from = self.variable(Role::Location)?;
        self.tokens.expect("->")?;
        let to = self.variable(Role::Location)?;
        self.tokens.expect("when")?;
        let (one, guard) = (Expr::int(1, &NAT), self.condition()?);
        let is_occupied = self.place(from).read().compare(Compare::Ge, one.clone());
        let mut statements =
            vec![self.require((is_occupied, "a process is there")), self.require(guard)];

        // All effects read the old state.
        let mut assignments = Vec::new();
        for ((variable, value), id) in self.effects()?.into_iter().zip(Local::FIRST..) {
            let new = Local { id, name: "_".into(), ty: NAT };
            let is_natural = Expr::local(&new).compare(Compare::Ge, Expr::int(0, &NAT));
            statements.push(Expr::statement(Kind::Let(new.clone(), value)));
            statements.push(self.require((is_natural, "the new value is a natural number")));
            assignments.push(Kind::Assign(self.place(variable), Expr::local(&new)));
        }
        for (location, op) in
            [(from, Arith::Sub), (to, Arith::Add)].into_iter().filter(|_| from != to)
        {
            let count = self.place(location);
            assignments.push(Kind::Assign(count.clone(), count.read().arith(op, one.clone())));
        }
        statements.extend(assignments.into_iter().map(Expr::statement).chain([Expr::unit()]));

        let [from, to] = [from, to].map(|location| &self.state.ty.fields()[location].name);
        let name = format!("{number}:{from}->{to}");
        let count = names.entry(name.clone()).and_modify(|count| *count += 1).or_insert(1);
        let name = keep(if *count == 1 { name } else { format!("{name}#{count}") });
        Ok(Action::new(routine(name, self.span(number), vec![], Expr::block(statements)), true))
    }

    /// The new values of the variables that change.
    fn effects(&mut self) -> Result<Vec<(usize, Expr)>> {
        let (mut effects, mut is_set) = (Vec::new(), BTreeSet::new());
        let mut once = |this: &mut Self| match this.variable(Role::Shared)? {
            variable if is_set.insert(variable) => Ok(variable),
            _ => this
                .tokens
                .source
                .reject(this.tokens.last, "this rule already says what becomes of it"),
        };
        self.tokens.expect("do")?;
        self.tokens.expect("{")?;
        while !self.tokens.take("}") {
            if let Some(keyword) = self.tokens.take_any(&["unchanged", "reset"]) {
                self.tokens.expect("(")?;
                while !self.tokens.take(")") {
                    let variable = once(self)?;
                    effects.extend((keyword == "reset").then(|| (variable, Expr::int(0, &NAT))));
                    self.tokens.take(",");
                }
            } else {
                let variable = once(self)?;
                self.tokens.expect("'")?;
                if !self.tokens.take(":=") {
                    self.tokens.expect("==")?;
                }
                let value = self.term().and_then(|term| self.as_number(&term))?;
                let is_same = matches!(*value.kind, Kind::Field(_, _, read) if read == variable);
                effects.extend((!is_same).then_some((variable, value)));
            }
            if self.tokens.peek() != "}" {
                self.tokens.expect(";")?;
            }
        }
        Ok(effects)
    }

    fn property(&mut self, names: &mut BTreeSet<&'t str>) -> Result<Property> {
        let name = self.tokens.name()?;
        if !names.insert(name) {
            return self
                .tokens
                .source
                .reject(name, "there is already a specification of this name");
        }
        self.tokens.expect(":")?;
        let routine = routine(keep(name), self.span(name), vec![], Expr::bool(true));
        Ok(Property {
            temporal: Some(self.specification()?),
            ..Property::new(routine, PropertyKind::State)
        })
    }
}

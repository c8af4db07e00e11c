//! TChecker's format: a network of timed automata.
//!
//! Each `sync` line becomes one action, and so does each edge that a process takes alone. An action
//! looks at where each of its processes is, so no product of them is built.

mod code;
mod declarations;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use itertools::Itertools;
use quorate_dsl::ir::{
    Action, CONDITION, DataKind, DataTy, Expr, Field, IntTy, Kind, Local, Model, Routine, Span,
    Style, Subject, Timing, Ty, Value, Variant,
};
use quorate_dsl::options::Options;

use self::code::Code;
pub use self::declarations::advice;
use self::declarations::{Location, Network, Participant};
use crate::Imported;
use crate::source::{Result, Source, keep};
use crate::system::{junction, state_type};

/// An edge as IR.
struct Edge<'t> {
    written: &'t declarations::Edge<'t>,
    guard: Expr,
    /// It also moves the process.
    effect: Expr,
    fields: Vec<usize>,
}

struct Builder<'t> {
    source: &'t Source<'t>,
    network: &'t Network<'t>,
    code: Code<'t>,
    state: Local,
    /// For each process: its invariant, with the fields that it reads.
    conditions: Vec<(Arc<Routine>, BTreeSet<usize>)>,
}

fn enumeration(name: &str, variants: impl Iterator<Item = &'static str>) -> Ty {
    let variants =
        variants.map(|name| Variant { name, doc: "", style: Style::Unit, fields: vec![] });
    let name = keep(name);
    Ty::Data(Arc::new(DataTy {
        home: None,
        kind: DataKind::Enum,
        name,
        path: name,
        doc: "",
        variants: variants.collect(),
    }))
}

pub fn routine(name: &'static str, span: Span, params: Vec<Local>, body: Expr) -> Routine {
    Routine { name, doc: "", span, borrowed: vec![false; params.len()], params, body, native: None }
}

fn require(condition: Expr, text: &'static str) -> Expr {
    Expr::statement(Kind::Require(condition, text))
}

pub fn read(source: &Source) -> Result<Imported> {
    let network = &declarations::parse(source)?;
    let mut fields = Vec::new();
    for (name, variable) in &network.variables {
        let ty = variable.values.as_ref().map_or(Ty::Clock, |(range, _)| {
            Ty::Int(IntTy { name: "range", min: Some(*range.start()), max: Some(*range.end()) })
        });
        let name =
            |index| if variable.size == 1 { name.to_string() } else { format!("{name}[{index}]") };
        fields.extend((0..variable.size).map(|index| (name(index), ty.clone())));
    }
    for (name, process) in &network.processes {
        let field = if network.variables.contains_key(name) {
            format!("{name}@")
        } else {
            name.to_string()
        };
        fields.push((field, enumeration(name, process.locations.keys().map(|name| keep(*name)))));
    }
    let fields = fields.into_iter().map(|(name, ty)| Field { name, doc: "", ty, rate: None });
    let state = Local { id: Local::STATE, name: "self".into(), ty: state_type(fields.collect()) };
    let code = Code::new(source, network, state.clone());
    Builder { source, network, code, state, conditions: Vec::new() }.model()
}

impl<'t> Builder<'t> {
    fn span(&self, part: &str) -> Span {
        self.source.span(&self.source.place(part))
    }

    fn is_at(&self, process: usize, location: usize) -> Expr {
        self.code.field(self.network.width() + process).read().is(location)
    }

    /// That the process is in a location of this kind, unless it has none.
    fn is_in(&self, process: usize, kind: impl Fn(&Location) -> bool) -> Option<Expr> {
        let locations = self.network.processes[process].locations.values().positions(kind);
        locations.map(|location| self.is_at(process, location)).tree_reduce(Expr::or)
    }

    fn any_is_in(&self, kind: impl Fn(&Location) -> bool) -> Option<Expr> {
        (0..self.network.processes.len())
            .filter_map(|process| self.is_in(process, &kind))
            .tree_reduce(Expr::or)
    }

    fn conjunction(&mut self, texts: &[&'t str]) -> Result<Expr> {
        let parts: Vec<_> = texts.iter().map(|text| self.code.condition(text)).try_collect()?;
        Ok(parts.into_iter().tree_reduce(Expr::and).unwrap_or(Expr::bool(true)))
    }

    fn model(mut self) -> Result<Imported> {
        let (network, mut edges) = (self.network, Vec::new());
        for (process, (name, automaton)) in network.processes.iter().enumerate() {
            let (mut parts, mut read) = (Vec::new(), BTreeSet::new());
            for (location, Location { invariants, .. }) in automaton
                .locations
                .values()
                .enumerate()
                .filter(|(_, own)| !own.invariants.is_empty())
            {
                parts.push(self.is_at(process, location).implies(self.conjunction(invariants)?));
            }
            let body = junction(parts, true);
            body.walk(&mut |expr| {
                read.extend(if let Kind::Field(_, _, field) = *expr.kind {
                    Some(field)
                } else {
                    None
                })
            });
            self.conditions.push((routine(CONDITION, self.span(name), vec![], body).into(), read));
            edges.push(
                automaton
                    .edges
                    .iter()
                    .map(|edge| self.edge(process, edge))
                    .collect::<Result<Vec<_>>>()?,
            );
        }
        let synchronous: BTreeSet<_> = network
            .syncs
            .iter()
            .flat_map(|(_, all)| all)
            .map(|one| (one.process, one.event))
            .collect();
        let (mut actions, mut names) = (Vec::new(), BTreeMap::new());
        for (process, ((name, automaton), own)) in network.processes.iter().zip(&edges).enumerate()
        {
            for edge in
                own.iter().filter(|edge| !synchronous.contains(&(process, edge.written.event)))
            {
                let &declarations::Edge { source, target, event, .. } = edge.written;
                let [source, target] = [source, target]
                    .map(|at| automaton.locations.get_index(at).expect("it was declared").0);
                let name = format!("{name}@{event}:{source}->{target}");
                let count = names.entry(name.clone()).and_modify(|count| *count += 1).or_insert(1);
                let name = if *count == 1 { name } else { format!("{name}#{count}") };
                let alone = Participant { process, event, is_weak: false };
                actions.extend(self.action(name, event, &[(alone, vec![edge])])?);
            }
        }
        for (line, participants) in &network.syncs {
            let name = participants
                .iter()
                .map(|one| {
                    let (process, _) =
                        network.processes.get_index(one.process).expect("it was declared");
                    format!("{process}@{}{}", one.event, if one.is_weak { "?" } else { "" })
                })
                .join(":");
            let offered = |one: &Participant| {
                edges[one.process].iter().filter(|edge| edge.written.event == one.event).collect()
            };
            let participants = participants.iter().map(|one| (*one, offered(one))).collect_vec();
            actions.extend(self.action(name, line, &participants)?);
        }
        let urgent = self.any_is_in(|location| location.is_urgent || location.is_committed);
        let timing = Timing {
            conditions: self.conditions.iter().map(|(test, _)| (**test).clone()).collect(),
            urgent: urgent
                .map(|test| routine("urgent", self.span(network.system), vec![], test))
                .into_iter()
                .collect(),
            ..Timing::default()
        };
        let names = network
            .processes
            .values()
            .flat_map(|process| process.locations.values())
            .flat_map(|location| &location.labels);
        let labels: BTreeMap<_, _> = (names.unique())
            .filter_map(|name| {
                Some((
                    name.to_string(),
                    self.any_is_in(|location| location.labels.contains(name))?.at(self.span(name)),
                ))
            })
            .collect();
        let model = Model {
            name: self.source.stem,
            doc: "",
            init: self.init(),
            actions: actions.into_iter().unique_by(|action: &Action| action.routine.name).collect(),
            properties: Vec::new(),
            state: self.state.ty,
            liveness: Vec::new(),
            subject: Subject::Protocol,
            specs: Vec::new(),
            lemmas: Vec::new(),
            timing,
            rounds: None,
        };
        Ok(Imported { labels, ..Imported::new(model, Options::default()) })
    }

    fn edge(&mut self, process: usize, written: &'t declarations::Edge<'t>) -> Result<Edge<'t>> {
        let (guard, own) = (self.conjunction(&written.guards)?, self.network.width() + process);
        let parts = written.statements.iter().map(|text| self.code.statement(text));
        let (mut statements, fields): (Vec<_>, Vec<_>) = parts.collect::<Result<_>>()?;
        let place = self.code.field(own);
        let target = Expr::new(Kind::Construct(written.target, vec![]), place.read().ty);
        statements.push(Expr::statement(Kind::Assign(place, target)));
        Ok(Edge {
            written,
            guard,
            effect: Expr::block(statements),
            fields: [fields.concat(), vec![own]].concat(),
        })
    }

    /// That the invariants which read one of these fields hold.
    fn kept(&self, is_written: impl Fn(&usize) -> bool) -> impl Iterator<Item = Expr> {
        self.conditions.iter().filter(move |(_, read)| read.iter().any(&is_written)).map(
            |(test, _)| {
                let holds = Kind::Judge {
                    test: test.clone(),
                    state: Expr::local(&self.state),
                    on_panic: None,
                };
                require(Expr::test(holds), CONDITION)
            },
        )
    }

    fn init(&mut self) -> Routine {
        let (network, fields) = (self.network, self.state.ty.fields());
        let values = network.variables.values().flat_map(|variable| {
            let value = variable
                .values
                .as_ref()
                .map_or(Value::Real(0.into()), |(_, first)| Value::Int(*first));
            fields[variable.first..][..variable.size]
                .iter()
                .map(move |field| Expr::new(Kind::Const(value.clone()), field.ty.clone()))
        });
        let (mut values, mut params, mut statements) =
            (values.collect_vec(), Vec::new(), Vec::new());
        for (process, Field { name, ty, .. }) in
            network.processes.values().zip(&fields[network.width()..])
        {
            let initial =
                process.locations.values().positions(|location| location.is_initial).collect_vec();
            if let [only] = initial[..] {
                values.push(Expr::new(Kind::Construct(only, vec![]), ty.clone()));
                continue;
            }
            let start = Expr::local(params.push_mut(self.code.fresh(name, ty)));
            let is_initial = junction(
                initial.into_iter().map(|location| start.clone().is(location)).collect(),
                false,
            );
            statements.push(require(is_initial, "the location is initial"));
            values.push(start);
        }
        let state = Expr::new(Kind::Construct(0, values), self.state.ty.clone());
        statements.push(Expr::statement(Kind::Let(self.state.clone(), state)));
        statements.extend(self.kept(|_| true).chain([Expr::local(&self.state)]));
        routine("init", self.span(network.system), params, Expr::block(statements))
    }

    /// All guards read the old state, and then the effects follow each other. `None` if it can never fire.
    fn action(
        &mut self,
        name: String,
        line: &str,
        participants: &[(Participant, Vec<&Edge>)],
    ) -> Result<Option<Action>> {
        let (mut params, mut fields) = (Vec::new(), BTreeSet::<usize>::new());
        let [mut present, mut guards, mut effects, mut taking_part, mut committed] =
            [const { Vec::new() }; 5];
        for &(Participant { process, is_weak, .. }, ref edges) in participants {
            let (name, automaton) =
                self.network.processes.get_index(process).expect("it was declared");
            // The test and the branch of each edge.
            self.code.charge(line, 4 * edges.len())?;
            let own = edges.iter().sorted_by_key(|edge| edge.written.source).collect_vec();
            let by_source = own.chunk_by(|a, b| a.written.source == b.written.source).collect_vec();
            let most = by_source.iter().map(|alike| alike.len()).max().unwrap_or(0);
            if most == 0 && !is_weak {
                return Ok(None);
            } else if let Some(guard) =
                own.iter().flat_map(|edge| &edge.written.guards).find(|_| is_weak)
            {
                return self
                    .source
                    .reject(guard, "an edge that is weakly synchronised cannot have a guard");
            }
            let choice = (most > 1).then(|| {
                let ty = enumeration(
                    &format!("Edge{most}"),
                    (1..=most).map(|number| keep(format!("e{number}"))),
                );
                Expr::local(params.push_mut(self.code.fresh(name, &ty)))
            });
            let (mut sources, mut cases) = (Vec::new(), Vec::new());
            for alike in by_source {
                let source = alike[0].written.source;
                sources.push(self.is_at(process, source));
                committed.extend(
                    automaton.locations[source].is_committed.then(|| self.is_at(process, source)),
                );
                for (number, edge) in alike.iter().enumerate() {
                    let is_chosen =
                        choice.clone().map_or(Expr::bool(true), |choice| choice.is(number));
                    cases.push((self.is_at(process, source).and(is_chosen), edge));
                    fields.extend(&edge.fields);
                }
            }
            let (has_edge, is_taken) = (
                junction(sources, false),
                junction(cases.iter().map(|(case, _)| case.clone()).collect(), false),
            );
            present.push(if is_weak { has_edge.clone().implies(is_taken) } else { is_taken });
            taking_part.push(has_edge);
            let guarded = cases.iter().filter(|(_, edge)| !edge.written.guards.is_empty());
            guards.extend(guarded.map(|(case, edge)| case.clone().implies(edge.guard.clone())));
            // Where there is no other case, the guards have said that this one holds.
            let last =
                cases.pop_if(|_| !is_weak).map_or(Expr::unit(), |(_, edge)| edge.effect.clone());
            effects.push(
                cases
                    .into_iter()
                    .rev()
                    .fold(last, |rest, (case, edge)| case.branch(edge.effect.clone(), rest)),
            );
        }
        present.extend(
            participants.iter().all(|(one, _)| one.is_weak).then(|| junction(taking_part, false)),
        );
        present.extend(
            self.any_is_in(|location| location.is_committed)
                .map(|any| any.implies(junction(committed, false))),
        );
        let required = present
            .into_iter()
            .chain(guards)
            .map(|condition| require(condition, "the edge is enabled"));
        let body = required
            .chain(effects)
            .chain(self.kept(|field| fields.contains(field)))
            .chain([Expr::unit()]);
        let routine = routine(keep(name), self.span(line), params, Expr::block(body.collect()));
        Ok(Some(Action::new(routine, true)))
    }
}

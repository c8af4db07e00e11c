//! The model and its claims in Lean: the part that has to be trusted, and so is snapshot-tested.

use std::fmt::Write;

use heck::ToUpperCamelCase;
use itertools::Itertools;
use quorate_dsl::ir::{Subject, Ty};

use super::Plan;
use super::names::{Names, doc_comment};
use super::printer::{Notation, Printer, fill};
use crate::logic::{Symbol, Type};
use crate::lower::{Form, Goal, NO_PANIC, Requirement, Step, System};

/// Appends formatted text to a string, which cannot fail.
macro_rules! put {
    ($text:expr, $($format:tt)*) => {{
        let _ = write!($text, $($format)*);
    }};
}
pub(super) use put;

const ORDERED_FIELD: [(&str, &str); 6] = [
    ("field", "Lean.Grind.Field"),
    ("le", "LE"),
    ("lt", "LT"),
    ("strict", "Std.LawfulOrderLT"),
    ("linear", "Std.IsLinearOrder"),
    ("ordered", "Lean.Grind.OrderedRing"),
];

pub struct Statement<'a> {
    pub(super) system: &'a System,
    pub text: String,
    namespace: String,
    /// The part of the text that follows the specs.
    body: String,
    /// The groups of specs that Lean has not accepted.
    pub(super) opaque: Vec<usize>,
    /// Knows the sorts, their theories, and the states `s` and `t`.
    pub(super) printer: Printer,
    pub(super) fields: Vec<String>,
    pub(super) actions: Vec<String>,
    /// The name of each of the signature's axioms in `World`.
    pub(super) axioms: Vec<String>,
    /// Every name of a function of the model, with its name in Lean.
    functions: Vec<(&'static str, String)>,
}

impl<'a> Statement<'a> {
    pub fn new(system: &'a System) -> Self {
        let model = &system.model;
        // Inside the declaration of a function, its name would hide a type's.
        let mut names = Names::default();
        let carriers = system.signature.carriers.iter().map(|carrier| &*carrier.name);
        let types = carriers.chain(system.signature.enums.iter().map(|data| data.name));
        types.for_each(|name| drop(names.fresh(name)));
        let real = system.has(Type::Real).then(|| {
            names.fresh(if model.is_imported() && !model.is_timed() { "Real" } else { "Time" })
        });
        let functions = model.routines().map(|routine| routine.name).chain([NO_PANIC]).unique();
        let functions = functions.map(|name| (name, names.fresh(name))).collect_vec();
        let mut statement = Self {
            system,
            text: String::new(),
            body: String::new(),
            opaque: Vec::new(),
            namespace: format!(
                "{}.{}",
                match model.subject {
                    Subject::Protocol => "Protocol",
                    Subject::Spec => "Specification",
                    Subject::Lemma => "Lemma",
                },
                Names::default().fresh(&model.name.to_upper_camel_case())
            ),
            printer: Printer::default(),
            fields: Vec::new(),
            actions: Vec::new(),
            axioms: Vec::new(),
            functions,
        };
        statement.actions = system
            .actions
            .iter()
            .map(|action| statement.function(action.name).to_owned())
            .collect();
        statement.printer.real = real.unwrap_or_default();
        statement.name_specs();
        statement.enums();
        if statement.has_world() {
            statement.world();
        }
        if model.subject == Subject::Protocol {
            statement.state();
            statement.steps();
            statement.properties();
            if !model.liveness.is_empty() {
                statement.fair_runs();
            }
            statement.text.push_str("\nend\n");
            system.goals.iter().for_each(|goal| statement.claim(goal));
            statement.liveness_claims();
        } else {
            statement.function_claims();
        }
        statement.body = std::mem::take(&mut statement.text);
        statement.text = statement.around(&statement.shown_specs());
        statement
    }

    fn around(&self, specs: &str) -> String {
        let model = &self.system.model;
        let doc = doc_comment(if model.subject == Subject::Protocol { model.doc } else { "" }, "")
            .replacen("/--", "/-!", 1);
        format!("{doc}namespace {0}\n{specs}{1}\nend {0}\n", self.namespace, self.body)
    }

    pub(super) fn has_world(&self) -> bool {
        self.system.model.subject == Subject::Protocol
            || !self.system.signature.carriers.is_empty()
            || !self.printer.real.is_empty()
    }

    /// ` [World]`, if there is one.
    pub(super) fn world_binder(&self) -> &'static str {
        if self.has_world() { " [World]" } else { "" }
    }

    pub(super) fn function(&self, name: &str) -> &str {
        &self.functions.iter().find(|(own, _)| *own == name).expect("the model has the function").1
    }

    /// A plan for these goals' theorems, with nothing proved yet.
    pub(super) fn plan(&self, suffix: &str, definitions: &str, goals: &[&str]) -> Plan {
        let (namespace, name) =
            (self.namespace.clone(), self.system.model.name.to_upper_camel_case());
        let definitions = if definitions.is_empty() {
            String::new()
        } else {
            format!("\nnamespace {namespace}\n{definitions}\nend {namespace}\n")
        };
        Plan {
            name: format!("{name}{suffix}"),
            module: String::new(),
            world: self.world_binder(),
            statement: self.around(&self.checked_specs()) + &definitions,
            tasks: Vec::new(),
            assumed: Vec::new(),
            closing: Default::default(),
            theorems: goals
                .iter()
                .map(|goal| format!("{namespace}.Theorem.{}", self.function(goal)))
                .collect(),
            namespace,
        }
    }

    fn enums(&mut self) {
        let symbols = self.system.symbols().collect_vec();
        for data in &self.system.signature.enums {
            let (name, mut variants) = (self.printer.names.fresh(data.name), Names::default());
            let variants =
                data.variants.iter().map(|variant| variants.fresh(variant.name)).collect_vec();
            // An enum that is only ever in sets has become a relation for each variant.
            if symbols.iter().any(|symbol| Some(symbol.result) == self.system.signature.tag(data)) {
                put!(self.text, "\n{}inductive {name} where\n", doc_comment(data.doc, ""));
                for (variant, name) in data.variants.iter().zip(&variants) {
                    put!(self.text, "{}  | {name}\n", doc_comment(variant.doc, "  "));
                }
                self.text.push_str("  deriving DecidableEq\n");
            }
            self.printer.enums.push((name, variants));
        }
    }

    fn world(&mut self) {
        let (signature, printer) = (&self.system.signature, &mut self.printer);
        let (mut exported, mut instances, mut notations) = (Vec::new(), String::new(), Vec::new());
        self.text
            .push_str("\n/-- Any choice of the sorts, with their laws. -/\nclass World where\n");
        if !printer.real.is_empty() {
            let real = &printer.real;
            put!(
                self.text,
                "  /-- Any ordered field, such as the rationals or the reals. -/\n  {real} : Type\n"
            );
            for (law, class) in ORDERED_FIELD {
                put!(self.text, "  [{real}_{law}' : {class} {real}]\n");
                put!(instances, "instance : {class} {real} := World.{real}_{law}'\n");
            }
            put!(instances, "instance : IntCast {real} := Lean.Grind.Ring.intCast\n");
            printer.names.take(real);
            exported.push(real.clone());
        }
        for carrier in &signature.carriers {
            let [name, nonempty] = ["", "_nonempty"]
                .map(|suffix| printer.names.fresh(&format!("{}{suffix}", carrier.name)));
            let doc = if let Ty::Sort(sort) = carrier.ty { sort.doc } else { "" };
            put!(
                self.text,
                "{}  {name} : Type\n  {nonempty} : Nonempty {name}\n",
                doc_comment(doc, "  ")
            );
            put!(instances, "instance : Nonempty {name} := World.{nonempty}\n");
            printer.carriers.push(name.clone());
            exported.push(name.clone());
            for symbol in carrier.symbols() {
                let field = printer.names.fresh(&symbol.name);
                put!(self.text, "  {field} : {}\n", printer.signature(symbol));
                if carrier.order.as_ref() == Some(symbol) {
                    put!(
                        instances,
                        "instance : LT {name} := ⟨World.{field}⟩\ninstance : LE {name} := ⟨fun a b => ¬ b < a⟩\n"
                    );
                    notations.push((symbol.clone(), Notation::Less));
                } else if carrier.member.as_ref() == Some(symbol) {
                    let element = printer.ty(symbol.params[0]);
                    put!(
                        instances,
                        "instance : Membership {element} {name} := ⟨fun q x => World.{field} x q⟩\n"
                    );
                    notations.push((symbol.clone(), Notation::Member));
                } else {
                    exported.push(field.clone());
                }
                printer.name(symbol, field);
            }
        }
        for (name, axiom) in &signature.axioms {
            let name = printer.names.fresh(name);
            self.text.push_str(&printer.wrapped(&format!("  {name} :"), axiom));
            self.axioms.push(name);
        }
        printer.symbols.extend(notations);
        if !exported.is_empty() {
            put!(self.text, "\nexport World ({})\n", exported.join(" "));
        }
        put!(
            self.text,
            "\nsection\nvariable [World]\n{}{instances}",
            if instances.is_empty() { "" } else { "\n" }
        );
    }

    fn state(&mut self) {
        let (system, mut names) = (self.system, self.printer.names.clone());
        let doc = system.model.state.as_data().map_or("", |data| data.doc);
        put!(self.text, "\n{}structure State where\n", doc_comment(doc, ""));
        for ((symbol, doc), next) in system.state.leaves.iter().zip(system.next.symbols()) {
            let field = names.fresh(&symbol.name);
            put!(
                self.text,
                "{}  {field} : {}\n",
                doc_comment(doc, "  "),
                self.printer.signature(symbol)
            );
            self.printer.name(symbol, format!("s.{field}"));
            self.printer.name(next, format!("t.{field}"));
            self.fields.push(field);
        }
    }

    /// A printer that knows a step's own symbols, with their binders and their names as arguments.
    pub(super) fn within(&self, step: &Step) -> (Printer, String, String) {
        self.naming(step.name, &step.params())
    }

    pub(super) fn naming(&self, owner: &str, symbols: &[Symbol]) -> (Printer, String, String) {
        let mut printer = self.printer.clone();
        // In a structure, its own name hides a parameter's.
        printer.names.fresh(owner);
        let mut named = Vec::new();
        for symbol in symbols {
            let name =
                printer.names.fresh(if symbol.name.starts_with(|c: char| c.is_alphabetic()) {
                    &symbol.name
                } else {
                    "argument"
                });
            printer.name(symbol, name.clone());
            named.push((name, printer.signature(symbol)));
        }
        let arguments = named.iter().map(|(name, _)| format!(" {name}")).collect();
        (printer, Printer::binders(named), arguments)
    }

    pub(super) fn field(&self, symbol: &Symbol) -> &str {
        let position = self
            .system
            .state
            .symbols()
            .zip(self.system.next.symbols())
            .position(|(s, t)| s == symbol || t == symbol);
        &self.fields[position.expect("it is a symbol of the state")]
    }

    /// `t` in terms of what the action leaves alone, if it leaves anything.
    pub(super) fn frame(&self, action: &Step) -> Option<String> {
        let changed = action
            .updates
            .iter()
            .map(|update| format!("{0} := t.{0}", self.field(&update.symbol)))
            .join(", ");
        (!action.keeps.is_empty()).then(|| {
            if changed.is_empty() { "s".into() } else { format!("{{ s with {changed} }}") }
        })
    }

    fn steps(&mut self) {
        let (init, mut constructors) = (&self.system.init, String::new());
        self.relation("Init (t : State)", init);
        for (action, name) in self.system.actions.iter().zip(self.actions.clone()) {
            self.relation(&format!("Action.{name} (s t : State)"), action);
            let (_, binders, arguments) = self.within(action);
            constructors += &fill(
                &format!("  | {name}"),
                &binders,
                &format!(": Action.{name} s t{arguments} → Step s t"),
            );
        }
        let (_, binders, arguments) = self.within(init);
        put!(self.text, "\ninductive Step (s t : State) : Prop where\n{constructors}");
        let start =
            fill("  | init {t : State}", &binders, &format!(": Init t{arguments} → Reachable t"));
        put!(self.text, "\ninductive Reachable : State → Prop where\n{start}");
        put!(self.text, "  | step {{s t : State}} : Reachable s → Step s t → Reachable t\n");
    }

    /// A structure with a field for each guard, one for each update, and one for the rest.
    fn relation(&mut self, head: &str, step: &Step) {
        let (mut printer, binders, _) = self.within(step);
        put!(
            self.text,
            "\n{}{}",
            doc_comment(step.doc, ""),
            fill(&format!("structure {head}"), &binders, ": Prop where")
        );
        for guard in &step.guards {
            let name = printer.names.fresh("requires");
            self.text.push_str(&printer.wrapped(&format!("  {name} :"), guard));
        }
        for update in &step.updates {
            let name = printer.names.fresh(&format!("next_{}", update.symbol.name));
            self.text.push_str(&printer.wrapped(&format!("  {name} :"), &update.formula()));
        }
        if let Some(frame) = self.frame(step) {
            put!(self.text, "  {} : t = {frame}\n", printer.names.fresh("rest"));
        }
    }

    /// The definition that states a requirement.
    pub(super) fn definition(&self, goal: &Goal, requirement: &Requirement) -> String {
        format!(
            "{}.{}",
            if goal.name == NO_PANIC { "Safe" } else { "Property" },
            self.function(requirement.name)
        )
    }

    /// A printer for a requirement, with the binders and the arguments of its definition.
    fn scope(&self, form: Form) -> (Printer, String, String) {
        let (printer, binders, arguments) = match form {
            Form::Start => return self.within(&self.system.init),
            Form::Step => return (self.printer.clone(), " (s t : State)".into(), " s t".into()),
            Form::State => (self.printer.clone(), String::new(), String::new()),
            Form::Call(action) => self.within(&self.system.actions[action]),
        };
        (printer, format!(" (s : State){binders}"), format!(" s{arguments}"))
    }

    fn properties(&mut self) {
        let docs =
            self.system.model.properties.iter().map(|property| property.routine.doc.to_owned());
        for (goal, doc) in self.system.goals.iter().zip(docs.map(Some).chain([None])) {
            for requirement in &goal.requirements {
                let doc = doc
                    .clone()
                    .unwrap_or_else(|| format!("`{}` does not panic.", requirement.name));
                let (mut printer, binders, _) = self.scope(requirement.form);
                let head = format!("def {}{binders} : Prop :=", self.definition(goal, requirement));
                put!(
                    self.text,
                    "\n{}{}",
                    doc_comment(&doc, ""),
                    printer.wrapped(
                        &head,
                        if self.system.model.seeks(goal.name) {
                            &requirement.formula.args[0]
                        } else {
                            &requirement.formula
                        }
                    )
                );
            }
        }
    }

    fn claim(&mut self, goal: &Goal) {
        let parts = goal.requirements.iter().map(|requirement| {
            let (_, binders, arguments) = self.scope(requirement.form);
            if self.system.model.seeks(goal.name) {
                return format!(
                    "∃ (_ : World) (s : State), Reachable s ∧ {} s",
                    self.definition(goal, requirement)
                );
            }
            let premises = match requirement.form {
                Form::Start => "",
                Form::State | Form::Call(_) => "Reachable s → ",
                Form::Step => "Reachable s → Step s t → ",
            };
            format!(
                "∀ [World]{binders}, {premises}{}{arguments}",
                self.definition(goal, requirement)
            )
        });
        let (doc, body) = match &parts.collect_vec()[..] {
            [] => ("/-- Nothing in the model can panic. -/\n", "True".into()),
            [only] => ("", only.clone()),
            all => ("", format!("({})", all.join(") ∧\n  ("))),
        };
        let name = self.function(goal.name).to_owned();
        put!(self.text, "\n{doc}def Claim.{name} : Prop :=\n  {body}\n");
    }
}

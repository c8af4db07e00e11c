//! A transition system as TLA+, with a variable for each of its relations and functions.

use itertools::Itertools;
use quorate_dsl::ir::{Chain, Fairness, Formula, Instance, Ty};
use quorate_dsl::options::Options;

use super::{Module, Printer};
use crate::logic::{Structure, Symbol, Term, Type};
use crate::lower::{Form, Step, System};
use crate::pins;

/// An argument of a type with no more values than this takes them all.
const MAX_RANGE: i128 = 256;

struct Writer<'a> {
    system: &'a System,
    options: &'a Options,
    instance: Instance,
    printer: Printer,
}

impl Module {
    /// The error says why it cannot be written.
    pub(super) fn system(&mut self, system: &System, options: &Options) -> Result<(), String> {
        let (model, sorts) = (&system.model, system.model.sorts());
        let instance = pins::instance(&sorts, options);
        if system.is_continuous() {
            return Err("TLC has no real numbers".into());
        } else if let Some(sort) = sorts.iter().find(|sort| !instance.sizes.contains_key(sort)) {
            return Err(format!("`{0}` has no size: give it one with `sizes({0} = 3)`", sort.name));
        } else if let Some(sort) = sorts.iter().find(|sort| {
            instance.size(sort) > 20
                && model.types().contains(&Ty::Quorum(**sort))
                && !instance.quorums.contains_key(sort)
        }) {
            return Err(format!("`{}` has too many majorities: pin its quorums", sort.name));
        }
        pins::validate(model, options)?;
        let mut writer = Writer { system, options, instance, printer: Printer::default() };
        self.text += "\n\\* The integers that arguments take and sets hold, and those that quantifiers range over.";
        self.text += "\nNear == -Bound..Bound\nFar == (-4 * Bound - 4)..(4 * Bound + 4)\n";
        writer.declare(self);
        let names = system.steps().map(|step| writer.printer.fresh(step.name)).collect_vec();
        let assertions = writer.properties(self);
        for (number, (step, name)) in system.steps().zip(&names).enumerate() {
            self.define(
                if number == 0 { "Init" } else { name },
                &writer.step(writer.printer.clone(), step, 0),
            );
        }
        let actions = names[1..].iter().map(|name| format!("\\/ {name}")).join("\n     ");
        self.define(
            "Next",
            &format!("\n  /\\ {}{assertions}", if actions.is_empty() { "FALSE" } else { &actions }),
        );
        let fairness = writer.liveness(self);
        self.define("Spec", &format!("Init /\\ [][Next]_vars{fairness}"));
        Ok(())
    }
}

impl Writer<'_> {
    fn declare(&mut self, module: &mut Module) {
        let (system, printer) = (self.system, &mut self.printer);
        for carrier in &system.signature.carriers {
            let name = printer.fresh(&carrier.name);
            let values = self.instance.values(&carrier.ty);
            let quorum = |quorum: &quorate_dsl::ir::Value| {
                format!(
                    "{{{}}}",
                    quorum.members().iter().map(|member| member.as_element()).join(", ")
                )
            };
            module.define(
                &name,
                &match carrier.member {
                    Some(_) => format!("{{{}}}", values.iter().map(quorum).join(", ")),
                    None => format!("0..{}", values.len() - 1),
                },
            );
            printer.carriers.push(name);
            printer.memberships.extend(carrier.member.clone());
            printer.orders.extend(carrier.order.clone());
        }
        for data in &system.signature.enums {
            let mut names = Printer::default();
            printer.variants.push(
                data.variants
                    .iter()
                    .map(|variant| format!("\"{}\"", names.fresh(variant.name)))
                    .collect(),
            );
        }
        let variables = system.state.symbols().map(|symbol| printer.name(symbol)).collect_vec();
        printer.symbols.extend(
            system.next.symbols().cloned().zip(variables.iter().map(|name| format!("{name}'"))),
        );
        module.text += &format!("\nVARIABLES {}\n", variables.join(", "));
        module.define("vars", &format!("<<{}>>", variables.join(", ")));

        let functions = &system.signature.theory.functions;
        let specs = functions
            .iter()
            .flat_map(|own| {
                [(&own.symbol, &own.value)]
                    .into_iter()
                    .chain(own.returns.iter().zip([&own.safe]))
                    .map(|(symbol, value)| (symbol, &own.vars, value))
            })
            .collect_vec();
        for (symbol, vars, _) in &specs {
            module.text += &format!(
                "\nRECURSIVE {}({})\n",
                printer.name(symbol),
                vars.iter().map(|_| "_").join(", ")
            );
            printer.operators.push((*symbol).clone());
        }
        for (symbol, vars, value) in specs {
            module.text += &printer.binding(vars, "", |printer, _| {
                format!(
                    "\n{} == {}\n",
                    printer.term(&symbol.apply(vars.iter().map(|var| var.term()))),
                    printer.term(value)
                )
            });
        }
    }

    /// The values that a symbol of an argument can take.
    fn range(&self, step: &Step, symbol: &Symbol) -> String {
        let argument = step.arguments.iter().position(|layout| layout.symbols().contains(symbol));
        let pin = argument.filter(|_| std::ptr::eq(step, &self.system.init)).and_then(|at| {
            Some((at, self.options.pins.arguments.get(&*self.system.model.init.params[at].name)?))
        });
        let show = |ty: Type, value: i128| match ty {
            Type::Carrier(carrier) => match &self
                .instance
                .values(&self.system.signature.carriers[carrier].ty)[value as usize]
            {
                quorate_dsl::ir::Value::Element(element) => element.to_string(),
                _ => {
                    let Ty::Quorum(sort) = self.system.signature.carriers[carrier].ty else {
                        unreachable!("it is no sort")
                    };
                    format!(
                        "{{{}}}",
                        (0..64)
                            .filter(|member| self.instance.family(&sort)[value as usize] >> member
                                & 1
                                == 1)
                            .join(", ")
                    )
                }
            },
            _ => self.printer.clone().term(&Term::scalar(ty, value)),
        };
        if let Some((at, (_, value))) = pin {
            let bound = i128::from(self.options.bound.unwrap_or(super::BOUND));
            let mut pinned: Structure =
                self.system.signature.structure(&self.instance, (-bound..=bound).collect());
            step.arguments[at].write(&self.instance, value, &mut pinned);
            let entry = |keys: crate::logic::Tuple| match (
                symbol.params.iter().zip(&keys).map(|(&ty, &key)| show(ty, key)).join(", "),
                show(symbol.result, pinned.get(symbol, &keys)),
            ) {
                (_, value) if keys.is_empty() => value,
                (key, value) if keys.len() == 1 => format!("({key} :> {value})"),
                (key, value) => format!("(<<{key}>> :> {value})"),
            };
            return format!(
                "{{{}}}",
                pinned.tuples(&symbol.params).into_iter().map(entry).join(" @@ ")
            );
        }
        let values = match argument.map(|at| &step.arguments[at].ty) {
            Some(Ty::Int(int))
                if let Some((min, max)) =
                    int.min.zip(int.max).filter(|(min, max)| max - min < MAX_RANGE) =>
            {
                format!("{min}..{max}")
            }
            _ => self.printer.set(symbol.result),
        };
        if symbol.params.is_empty() {
            values
        } else {
            format!(
                "[{} -> {values}]",
                symbol.params.iter().map(|&ty| self.printer.set(ty)).join(" \\X ")
            )
        }
    }

    /// Binds the step's own symbols but for so many first ones, and puts each guard as soon after them as it can.
    fn bind(
        &self,
        printer: &mut Printer,
        (step, given): (&Step, usize),
        quantifier: &str,
        guards: &mut Vec<Term>,
    ) -> String {
        let (mut text, mut unbound) = (String::new(), step.params().split_off(given));
        for symbol in unbound.clone() {
            let is_ready = |guard: &mut Term| guard.symbols().all(|own| !unbound.contains(&own));
            text.extend(
                guards
                    .extract_if(.., is_ready)
                    .map(|guard| format!("\n  {} /\\", printer.operand(&guard))),
            );
            text += &match step.definitions.iter().find(|definition| definition.symbol == symbol) {
                Some(own) => format!(
                    "\n  LET {} == {} IN",
                    printer.name(&symbol),
                    printer.function(&own.vars, |printer| printer.term(&own.value))
                ),
                None => format!(
                    "\n  {quantifier} {} \\in {} :",
                    printer.name(&symbol),
                    self.range(step, &symbol)
                ),
            };
            unbound.remove(0);
        }
        text
    }

    fn step(&self, mut printer: Printer, step: &Step, given: usize) -> String {
        let (system, is_init) = (self.system, std::ptr::eq(step, &self.system.init));
        if is_init {
            printer.symbols.extend(
                system
                    .next
                    .symbols()
                    .cloned()
                    .zip(system.state.symbols().map(|symbol| self.printer.symbols[symbol].clone())),
            );
        }
        let mut guards = step
            .guards
            .iter()
            .filter(|guard| step.definitions.iter().all(|own| own.formula() != **guard))
            .cloned()
            .collect_vec();
        let text = self.bind(&mut printer, (step, given), "\\E", &mut guards);
        let (mut parts, mut limits, mut unchanged) = (
            guards.iter().map(|guard| printer.operand(guard)).collect_vec(),
            Vec::new(),
            Vec::new(),
        );
        for ((entry, is_present), (old, new)) in
            system.next.entries().into_iter().zip(system.state.symbols().zip(system.next.symbols()))
        {
            let (update, is_present) = (
                step.updates.iter().find(|update| update.symbol == *new),
                is_present.rename(&step.keeps),
            );
            if !is_init
                && update.is_none()
                && is_present.symbols().all(|symbol| system.state.symbols().contains(&symbol))
            {
                unchanged.push(printer.symbols[old].clone());
                continue;
            }
            // The payload of another variant gets one value, so that it adds no states.
            let value = match update {
                Some(update) => Some(update.value.substitute(
                    &update.vars.iter().cloned().zip(entry.args.clone()).collect_vec(),
                )),
                None => (!is_init).then(|| old.apply(entry.args.clone())),
            };
            let function = printer.function(&entry.free, |printer| match &value {
                Some(value) if is_present.is(true) => printer.operand(value),
                Some(value) => format!(
                    "(IF {} THEN {} ELSE {})",
                    printer.term(&is_present),
                    printer.term(value),
                    printer.filler(new.result)
                ),
                None => printer.filler(new.result),
            });
            parts.push(format!("{} = {function}", printer.symbols[new]));
            if let Some(update) = update.filter(|_| {
                new.params.contains(&Type::Int)
                    || (new.result == Type::Int && self.options.bound.is_some() && !is_init)
            }) {
                limits.push(self.limit(
                    &mut printer,
                    &entry,
                    &update.value.substitute(
                        &update.vars.iter().cloned().zip(entry.args.clone()).collect_vec(),
                    ),
                    old,
                ));
            }
        }
        parts.extend(
            (!unchanged.is_empty())
                .then(|| format!("UNCHANGED <<{}>>", unchanged.join(", ")))
                .into_iter()
                .chain(limits),
        );
        text + &parts.iter().map(|part| format!("\n    /\\ {part}")).join("")
    }

    /// That a step stores no new integer beyond the bound.
    fn limit(&self, printer: &mut Printer, entry: &Term, value: &Term, old: &Symbol) -> String {
        printer.binding(&entry.free, "Far", |printer, binders| {
            let keys = entry
                .args
                .iter()
                .filter(|key| key.ty == Type::Int)
                .map(|key| format!("{} \\in Near", printer.term(key)))
                .join(" /\\ ");
            let (value, old) =
                (printer.operand(value), printer.operand(&old.apply(entry.args.clone())));
            let test = if keys.is_empty() {
                format!("{value} \\in Near \\cup {{{old}}}")
            } else {
                format!("({keys}) \\/ {value} = {}", printer.filler(entry.ty))
            };
            if binders.is_empty() { test } else { format!("\\A {binders} : ({test}) = TRUE") }
        })
    }

    /// Claims the liveness properties, and gives the conjuncts of fairness.
    fn liveness(&mut self, module: &mut Module) -> String {
        let (system, mut fairness) = (self.system, String::new());
        let mut claims = system.model.liveness.iter().zip(&system.promises).peekable();
        let takes_integers = |(action, _): (usize, _)| {
            system.actions[action].arguments.iter().any(|own| own.ty.has_integers())
        };
        // An action that only a bound disables would excuse a run that stands still.
        if claims.peek().is_none()
            || self.options.bound.is_some()
            || system.fair_actions().any(takes_integers)
            || system.state.symbols().any(|symbol| symbol.params.contains(&Type::Int))
        {
            module.omitted.extend(claims.map(|(liveness, _)| liveness.routine.name));
            return fairness;
        }
        for (action, strength) in system.fair_actions() {
            let (step, name) = (
                &system.actions[action],
                self.printer.fresh(&format!("{}_with", system.actions[action].name)),
            );
            let (mut printer, given) = (self.printer.clone(), step.given());
            let names = given.iter().map(|symbol| printer.name(symbol)).collect_vec();
            let call =
                if given.is_empty() { name } else { format!("{name}({})", names.join(", ")) };
            let binders = given
                .iter()
                .zip(&names)
                .map(|(own, name)| format!("\\A {name} \\in {} : ", self.range(step, own)))
                .join("");
            module.define(&call, &self.step(printer, step, given.len()));
            fairness += &format!(
                "\n  /\\ ({binders}{}F_vars({call}))",
                if strength == Fairness::Weak { 'W' } else { 'S' }
            );
        }
        for (liveness, promise) in claims {
            let (name, mut printer) =
                (self.printer.fresh(liveness.routine.name), self.printer.clone());
            let binders = promise
                .params()
                .iter()
                .map(|own| format!("\\A {} \\in {} : ", printer.name(own), printer.set(own.result)))
                .join("");
            let [premise, goal] =
                [&promise.premise, &promise.goal].map(|side| printer.operand(side));
            let body =
                if liveness.is_once { format!("<>{goal}") } else { format!("{premise} ~> {goal}") };
            module.claim("PROPERTY", name, liveness.routine.name, &(binders + &body));
        }
        fairness
    }

    fn temporal(&mut self, tests: &[Term], formula: &Formula) -> String {
        match formula {
            Formula::Now((test, truth)) => self.printer.operand(&tests[*test].with_sign(*truth)),
            Formula::And(parts) => format!(
                "({} /\\ {})",
                self.temporal(tests, &parts[0]),
                self.temporal(tests, &parts[1])
            ),
            Formula::Or(parts) => format!(
                "({} \\/ {})",
                self.temporal(tests, &parts[0]),
                self.temporal(tests, &parts[1])
            ),
            Formula::Always(inner) => format!("([]{})", self.temporal(tests, inner)),
            Formula::Eventually(inner) => format!("(<>{})", self.temporal(tests, inner)),
        }
    }

    /// Gives the assertions that each step is to make.
    fn properties(&mut self, module: &mut Module) -> String {
        let (system, mut assertions) = (self.system, String::new());
        for goal in system.goals.iter().filter(|goal| !system.model.seeks(goal.name)) {
            if let Some(temporal) =
                system.model.property(goal.name).and_then(|property| property.temporal.as_ref())
            {
                let (name, tests) = (
                    self.printer.fresh(goal.name),
                    temporal.tests.iter().map(|test| system.term(&test.body, &[])).collect_vec(),
                );
                if temporal.breaches().is_ok_and(|chains| chains.iter().all(Chain::is_finite)) {
                    module.claim(
                        "PROPERTY",
                        name,
                        goal.name,
                        &self.temporal(&tests, &temporal.formula),
                    );
                } else {
                    module.omitted.push(goal.name);
                    module.text += &format!(
                        "\n\\* {name} is left out, as it does not count the runs that stand still.\n"
                    );
                }
                continue;
            }
            for requirement in &goal.requirements {
                let name =
                    self.printer.fresh(&[goal.name, requirement.name].iter().dedup().join("_in_"));
                let (mut printer, step) = (
                    self.printer.clone(),
                    if let Form::Call(action) = requirement.form {
                        &system.actions[action]
                    } else {
                        &system.init
                    },
                );
                let binders = matches!(requirement.form, Form::Start | Form::Call(_))
                    .then(|| self.bind(&mut printer, (step, 0), "\\A", &mut Vec::new()) + " ");
                let body = binders.unwrap_or_default() + &printer.term(&requirement.formula);
                match requirement.form {
                    Form::Step => assertions += &module.assertion(name, goal.name, &body),
                    _ => module.claim("INVARIANT", name, goal.name, &body),
                }
            }
        }
        assertions
    }
}

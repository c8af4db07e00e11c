//! SMV: modules, flattened into one transition system.

mod expressions;
mod syntax;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use indexmap::IndexSet;
use itertools::Itertools;
use quorate_dsl::ir::{Compare, DataKind, DataTy, Expr, IntTy, Local, Style, Ty, Variant};
use quorate_dsl::options::Options;

use self::syntax::{Declaration, Module, Node, Shape, Type};
use crate::Imported;
use crate::numbers::{self, INT, MAX_WIDTH};
use crate::source::{Place, Result, Source, keep};
use crate::system::{Formula, Role, System, junction};

const MAX_INSTANCES: usize = 10_000;
const MAX_MODULE_DEPTH: usize = 64;

struct Instance<'a> {
    module: &'a Module<'a>,
    /// `outer.inner.`
    prefix: String,
    names: HashMap<&'a str, Meaning<'a>>,
}

#[derive(Clone, Copy)]
enum Meaning<'a> {
    Variable(usize),
    Instance(usize),
    /// A definition or an argument, with the instance that it is read in.
    Expression(&'a Node<'a>, usize),
}

/// Where an expression is read.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Scope {
    instance: usize,
    /// Whether it is inside `next(…)`.
    is_next: bool,
}

struct Reader<'a> {
    system: System<'a>,
    modules: &'a [Module<'a>],
    instances: Vec<Instance<'a>>,
    /// All enumerations share one type, as any two can be compared.
    symbols: IndexSet<&'a str>,
    symbol: Ty,
    /// For each variable of an enumeration: its values.
    domains: HashMap<usize, Vec<Expr>>,
    /// By the start of the definition. `None` while it is being read.
    definitions: HashMap<(usize, Scope), Option<Expr>>,
    depth: usize,
}

pub fn read(source: &Source) -> Result<Imported> {
    let modules = syntax::parse(source)?;
    if let Some(repeated) = modules.iter().duplicates_by(|module| module.name).next() {
        return source
            .error(&repeated.place, format!("there is already a module `{}`", repeated.name));
    }
    let Some(main) =
        modules.iter().find(|module| module.name == "main" && module.params.is_empty())
    else {
        return source
            .error(&modules[0].place, "the file needs a `MODULE main` without parameters");
    };
    let enumerated =
        modules.iter().flat_map(|module| &module.declarations).flat_map(|declaration| {
            match &declaration.ty {
                Type::Values(Node { shape: Shape::Set(members), .. }) => &members[..],
                _ => &[],
            }
        });
    let symbols: IndexSet<_> = enumerated
        .filter_map(
            |member| if let Shape::Path(path) = &member.shape { Some(path[0]) } else { None },
        )
        .filter(|name| !matches!(*name, "TRUE" | "FALSE"))
        .collect();
    let variants = symbols
        .iter()
        .map(|name| Variant { name: keep(*name), doc: "", style: Style::Unit, fields: vec![] })
        .collect();
    let symbol = Ty::Data(Arc::new(DataTy {
        home: None,
        kind: DataKind::Enum,
        name: "Symbol",
        path: "Symbol",
        doc: "",
        variants,
    }));
    let mut reader = Reader {
        system: System::new(source),
        modules: &modules,
        instances: Vec::new(),
        symbols,
        symbol,
        domains: HashMap::new(),
        definitions: HashMap::new(),
        depth: 0,
    };
    reader.instantiate(main, String::new(), Vec::new(), &mut Vec::new())?;
    let mut assigned = HashSet::new();
    (0..reader.instances.len())
        .try_for_each(|instance| reader.constrain(instance, &mut assigned))?;
    Ok(Imported::new(reader.system.model()?, Options::default()))
}

fn basic(name: &str) -> Ty {
    match name {
        "boolean" => Ty::Bool,
        "integer" => INT,
        _ => Ty::Time,
    }
}

impl<'a> Reader<'a> {
    fn error<T>(&self, place: &Place, message: impl AsRef<str>) -> Result<T> {
        self.system.source.error(place, message)
    }

    fn declare(
        &mut self,
        instance: usize,
        name: &'a str,
        place: &Place,
        meaning: Meaning<'a>,
    ) -> Result<()> {
        self.system.count(1, place)?;
        if self.symbols.contains(name) {
            return self.error(place, format!("`{name}` is also a value of an enumeration"));
        }
        let earlier = self.instances[instance].names.insert(name, meaning);
        earlier.map_or(Ok(()), |_| self.error(place, format!("`{name}` is declared twice")))
    }

    fn instantiate(
        &mut self,
        module: &'a Module<'a>,
        prefix: String,
        arguments: Vec<Meaning<'a>>,
        enclosing: &mut Vec<&'a str>,
    ) -> Result<()> {
        let instance = self.instances.len();
        self.instances.push(Instance { module, prefix: prefix.clone(), names: HashMap::new() });
        enclosing.push(module.name);
        for ((name, place), argument) in module.params.iter().zip(arguments) {
            self.declare(instance, name, place, argument)?;
        }
        for (name, place, body) in &module.definitions {
            self.declare(instance, name, place, Meaning::Expression(body, instance))?;
        }
        for declaration @ Declaration { name, place, section, ty } in &module.declarations {
            let Type::Module(wanted, arguments) = ty else {
                self.variable(instance, declaration)?;
                continue;
            };
            let inner = match self.modules.iter().find(|module| module.name == *wanted) {
                None => {
                    return self
                        .error(place, format!("there is no module or supported type `{wanted}`"));
                }
                Some(_) if *section != "VAR" => {
                    return self.error(place, "an instance of a module belongs under `VAR`");
                }
                Some(_) if enclosing.contains(wanted) => {
                    return self.error(place, format!("`{wanted}` contains itself"));
                }
                Some(_)
                    if self.instances.len() >= MAX_INSTANCES
                        || enclosing.len() >= MAX_MODULE_DEPTH =>
                {
                    return self.error(place, format!("there are over {MAX_INSTANCES} instances, or they are nested over {MAX_MODULE_DEPTH} deep"));
                }
                Some(inner) if inner.params.len() != arguments.len() => {
                    return self.error(
                        place,
                        format!("`{wanted}` takes {} arguments", inner.params.len()),
                    );
                }
                Some(inner) => inner,
            };
            self.declare(instance, name, place, Meaning::Instance(self.instances.len()))?;
            let arguments =
                arguments.iter().map(|argument| Meaning::Expression(argument, instance)).collect();
            self.instantiate(inner, format!("{prefix}{name}."), arguments, enclosing)?;
        }
        enclosing.pop();
        Ok(())
    }

    fn variable(
        &mut self,
        instance: usize,
        Declaration { name, place, section, ty }: &'a Declaration<'a>,
    ) -> Result<()> {
        let (scope, number) = (Scope { instance, is_next: false }, self.system.variables.len());
        let ty = match ty {
            Type::Basic(name) => basic(name),
            Type::Function(count, result) => {
                Ty::Map(Arc::new(Ty::tuple(vec![INT; *count])), Arc::new(basic(result)))
            }
            Type::Word { is_signed, width } => match u32::try_from(self.integer(width, scope)?) {
                Ok(width @ 1..=MAX_WIDTH) => numbers::word(width, *is_signed),
                _ => {
                    return self
                        .error(&width.place, format!("a word has from 1 to {MAX_WIDTH} bits"));
                }
            },
            Type::Values(Node { shape: Shape::Operator("..", ends), place, .. }) => {
                let (min, max) = (self.integer(&ends[0], scope)?, self.integer(&ends[1], scope)?);
                if max < min {
                    return self.error(place, "this range is empty");
                }
                Ty::Int(IntTy { name: "range", min: Some(min), max: Some(max) })
            }
            Type::Values(Node { shape: Shape::Set(members), place, .. }) => {
                let values: Vec<_> =
                    members.iter().map(|member| self.value(member, scope)).try_collect()?;
                let ty = values.iter().map(|value| value.ty.clone()).all_equal_value().ok();
                let Some(ty) = ty.filter(|_| self.system.uses(&values).is_empty()) else {
                    return self
                        .error(place, "an enumeration lists names, or integers, but not both");
                };
                self.domains.insert(number, values);
                ty
            }
            Type::Values(other) => return self.error(&other.place, "a type is expected here"),
            Type::Module(..) => unreachable!("an instance is no variable"),
        };
        let full = format!("{}{name}", self.instances[instance].prefix);
        let local = self.system.local(&full, &ty);
        let role = match *section {
            "VAR" => Role::State(self.system.local(&full, &ty)),
            "IVAR" => Role::Input,
            _ => Role::Frozen,
        };
        self.system.declare(local.clone(), role.clone());
        if self.domains.contains_key(&number) {
            let within = |local: &Local| {
                Formula::new(
                    self.fits(number, &Expr::local(local)).expect("it has a domain"),
                    place,
                )
            };
            match (within(&local), &role) {
                (now, Role::Input) => self.system.constraints.push(now),
                (now, Role::State(next)) => {
                    self.system.trans.push(within(next));
                    self.system.init.push(now);
                }
                (now, Role::Frozen) => self.system.init.push(now),
            }
        }
        self.declare(instance, name, place, Meaning::Variable(number))
    }

    /// That the variable can hold the value, unless it can hold any of its type.
    fn fits(&self, variable: usize, value: &Expr) -> Option<Expr> {
        let is = |op, other: Expr| value.clone().compare(op, other);
        match (self.domains.get(&variable), &self.system.variables[variable].0.ty) {
            (Some(values), _) => Some(junction(
                values.iter().map(|other| is(Compare::Eq, other.clone())).collect(),
                false,
            )),
            (_, &Ty::Int(IntTy { name: "range", min: Some(min), max: Some(max) })) => {
                Some(is(Compare::Ge, numbers::int(min)).and(is(Compare::Le, numbers::int(max))))
            }
            _ => None,
        }
    }

    fn constrain(&mut self, instance: usize, assigned: &mut HashSet<(usize, bool)>) -> Result<()> {
        let (module, scope) = (self.instances[instance].module, Scope { instance, is_next: false });
        for (section, name, node) in &module.formulas {
            let formula = Formula::new(self.formula(node, scope)?, &node.place);
            self.refuse_misplaced(section, &formula)?;
            match *section {
                "INIT" => self.system.init.push(formula),
                "TRANS" => self.system.trans.push(formula),
                "INVAR" => self.system.constraints.push(formula),
                _ if name.is_empty() => self.system.properties.push((String::new(), formula)),
                _ => self
                    .system
                    .properties
                    .push((format!("{}{name}", self.instances[instance].prefix), formula)),
            }
        }
        for (target, value) in &module.assignments {
            let (moments, name): (&[bool], _) = match &target.shape {
                Shape::Call(function, parts) if *function == ["init"] && parts.len() == 1 => {
                    (&[false], &parts[0])
                }
                Shape::Call(function, parts) if *function == ["next"] && parts.len() == 1 => {
                    (&[true], &parts[0])
                }
                _ => (&[false, true], target),
            };
            let Some(Meaning::Variable(number)) = self.follow(name, instance)? else {
                return self.error(
                    &target.place,
                    "only a variable, its `init` or its `next` can be assigned",
                );
            };
            for &is_next in moments {
                let local =
                    match (&self.system.variables[number], is_next) {
                        ((local, Role::State(_) | Role::Frozen), false)
                        | ((_, Role::State(local)), true) => local.clone(),
                        _ => return self.error(
                            &target.place,
                            "an input cannot be assigned, nor the next value of a frozen variable",
                        ),
                    };
                if !assigned.insert((number, is_next)) {
                    return self
                        .error(&target.place, format!("`{}` is assigned twice", local.name));
                }
                // `x := e` holds in the next state as it does in the first.
                let scope = Scope { instance, is_next: is_next && moments.len() == 2 };
                let alias = self.system.alias(&local);
                let expr =
                    self.membership(&expressions::read(&alias), value, scope, Some(number))?;
                if self.system.uses([&expr]).contains(&local.id) {
                    return self
                        .error(&value.place, "this depends on the value that it is to give");
                }
                self.system.bind(alias, &local);
                let formula =
                    Formula { assigns: Some(local.id), ..Formula::new(expr, &value.place) };
                self.refuse_misplaced(if is_next { "TRANS" } else { "INIT" }, &formula)?;
                if is_next { &mut self.system.trans } else { &mut self.system.init }.push(formula);
            }
        }
        // A mistake in a definition that nothing uses is still a mistake. One that is a set has no value.
        for (.., body) in
            module.definitions.iter().filter(|(.., body)| !expressions::is_choice(body))
        {
            if !matches!(self.follow(body, instance)?, Some(Meaning::Instance(_))) {
                self.definition(body, scope)?;
            }
        }
        Ok(())
    }

    fn refuse_misplaced(&self, section: &str, formula: &Formula) -> Result<()> {
        match (section, self.system.next_in(formula), self.system.inputs_in(formula).first()) {
            ("INIT" | "INVAR", Some(variable), _) => self.error(
                &formula.place,
                format!("`{section}` cannot read the next value of `{}`", variable.name),
            ),
            ("INIT" | "INVAR", _, Some(input)) => self.error(
                &formula.place,
                format!("`{section}` is about states, and cannot read the input `{}`", input.name),
            ),
            _ => Ok(()),
        }
    }
}

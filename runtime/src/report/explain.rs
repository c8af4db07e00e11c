//! The part of a property that is false, shown in the user's source.

use std::fmt;
use std::ops::Range;
use std::path::Path;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use itertools::Itertools;
use quorate_dsl::ir::{
    Expr, Instance, Kind, Machine, Property, Quantifier, Routine, Span, Stop, Value,
};

use super::values::{Style, show};

/// A place in the user's source with a label. It displays as rustc would show it, or as nothing without a label.
#[derive(Clone, Debug, Default)]
pub struct Excerpt {
    pub span: Span,
    pub label: String,
    /// The whole file and the bytes of the span, if it is there.
    pub source: Option<(String, Range<usize>)>,
}

/// Where a property is false or panics, and with which elements.
pub fn falsehood(
    property: &Property,
    instance: &Instance,
    states: &[Value],
    package: &str,
) -> Excerpt {
    falsehood_at(&property.routine, instance, states, &[], package)
}

pub fn falsehood_at(
    routine: &Routine,
    instance: &Instance,
    states: &[Value],
    arguments: &[Value],
    package: &str,
) -> Excerpt {
    let machine = routine.machine(instance, &states.iter().collect_vec(), arguments);
    if let Err(stop) = machine.clone().eval(&routine.body) {
        return panic(&stop, package);
    }
    let mut search = Culprit { machine, span: routine.span, bindings: Vec::new() };
    let sides = search.descend(&routine.body).ok().flatten();
    let elements =
        (!search.bindings.is_empty()).then(|| format!(" for {}", search.bindings.join(", ")));
    excerpt(
        search.span,
        &format!("false{}{}", elements.unwrap_or_default(), sides.unwrap_or_default()),
        package,
    )
}

pub fn panic(stop: &Stop, package: &str) -> Excerpt {
    let Stop::Panicked { message, span } = stop else { return Excerpt::default() };
    excerpt(*span, &format!("panics: {message}"), package)
}

struct Culprit<'a> {
    machine: Machine<'a>,
    span: Span,
    bindings: Vec<String>,
}

impl Culprit<'_> {
    /// Follows a false expression to a smallest false part. For a comparison, gives its two sides.
    fn descend(&mut self, expr: &Expr) -> Result<Option<String>, Stop> {
        // A bare `false` says less than the branch that led to it.
        if expr.span != Span::default() && !matches!(*expr.kind, Kind::Const(_)) {
            self.span = expr.span;
        }
        let inner = match &*expr.kind {
            Kind::And(a, b) => {
                if self.machine.clone().test(a)? {
                    self.machine.eval(a).map(|_| b)?
                } else {
                    a
                }
            }
            Kind::Implies(a, b) => self.machine.eval(a).map(|_| b)?,
            Kind::If(condition, then, otherwise) => {
                if self.machine.test(condition)? {
                    then
                } else {
                    otherwise
                }
            }
            Kind::Scope(_, body) => body,
            // The premise and the goal of a liveness property.
            Kind::Construct(_, sides) => &sides[1],
            Kind::Block(parts) => {
                let (last, statements) = parts.split_last().expect("a block has a result");
                statements
                    .iter()
                    .try_for_each(|statement| self.machine.eval(statement).map(drop))?;
                last
            }
            Kind::Quantify(Quantifier::Forall, binder, body) => {
                for element in self.machine.domain(binder)? {
                    self.machine.set(binder.local.id, element.clone());
                    if !self.machine.clone().test(body)? {
                        let name = if &*binder.local.name == "_" {
                            String::new()
                        } else {
                            format!("{} = ", binder.local.name)
                        };
                        self.bindings.push(format!(
                            "{name}{}",
                            show(&binder.local.ty, &element, Style::Plain)
                        ));
                        break;
                    }
                }
                body
            }
            Kind::Compare(_, a, b)
                if [a, b]
                    .iter()
                    .any(|side| !matches!(*side.kind, Kind::Local(_)) || side.ty.is_number()) =>
            {
                let [a, b] = [a, b].map(|side| {
                    self.machine.eval(side).map(|value| show(&side.ty, &value, Style::Plain))
                });
                return Ok(Some(format!(": the sides are {} and {}", a?, b?)));
            }
            _ => return Ok(None),
        };
        self.descend(inner)
    }
}

fn excerpt(span: Span, label: &str, package: &str) -> Excerpt {
    // The compiler's paths are relative to the workspace, which is at or above the package.
    let source = Path::new(package)
        .ancestors()
        .find_map(|root| fs_err::read_to_string(root.join(span.file)).ok());
    let source = source.unwrap_or_default();
    let offset = |(line, column): (u32, u32)| {
        let mut lines = source.split_inclusive('\n');
        let before: usize =
            lines.by_ref().take((line as usize).checked_sub(1)?).map(str::len).sum();
        Some(
            before + lines.next()?.chars().take(column as usize).map(char::len_utf8).sum::<usize>(),
        )
    };
    let bytes = offset(span.start).zip(offset(span.end)).filter(|(start, end)| start <= end);
    Excerpt { span, label: label.into(), source: bytes.map(|(start, end)| (source, start..end)) }
}

impl fmt::Display for Excerpt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self { span, label, source }, group) = (self, Group::with_level(Level::ERROR));
        let group = match source {
            _ if label.is_empty() => return Ok(()),
            Some((text, bytes)) => group.element(
                Snippet::source(text)
                    .path(span.file)
                    .annotation(AnnotationKind::Primary.span(bytes.clone()).label(label)),
            ),
            None => group
                .element(Origin::path(span.file).line(span.start.0 as usize))
                .element(Level::NOTE.message(label)),
        };
        writeln!(f, "{}", Renderer::plain().term_width(200).render(&[group]))
    }
}

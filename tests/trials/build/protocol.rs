//! A seeded random protocol as Rust source.

use fastrand::Rng;

use crate::expressions::Writer;
use crate::types::{COLLECTIONS, PLAIN, Ty};

const ARGUMENTS: [Ty; 12] = [
    "Node",
    "Node",
    "Node",
    "Slot",
    "bool",
    "Colour",
    "Message",
    "u8",
    "Int",
    "Option<Node>",
    "Set<Node>",
    "Quorum<Node>",
];

/// Each goes in if it is called.
const HELPERS: [(&str, &str); 3] = [
    (
        "bump(",
        "fn bump(record: &mut Record, is_on: bool) { if record.is_on == is_on { return; } record.count = 1 - record.count; record.is_on = is_on; }",
    ),
    (
        "halved(",
        "fn halved(n: Option<u8>) -> Option<u8> { let n = n?; if n % 2 == 1 { return None; } Some(n / 2) }",
    ),
    (
        "clamped(",
        "fn clamped(mut n: u8, limit: Option<u8>) -> u8 { if let Some(limit) = limit && n > limit { n = limit; } n }",
    ),
];

impl Writer {
    /// A function with these parameters in scope.
    fn function(
        &mut self,
        params: &[Ty],
        body: impl FnOnce(&mut Self) -> String,
    ) -> (String, String) {
        let outer = self.scope.clone();
        let named: Vec<_> =
            params.iter().enumerate().map(|(at, ty)| (format!("a{at}"), *ty)).collect();
        // Brute force tries these integers and a few more.
        let limits = named.iter().map(|(name, ty)| match *ty {
            "u8" => format!("require!({name} < 3); "),
            "Int" => format!("require!((-1..=1).contains(&{name})); "),
            _ => String::new(),
        });
        let limits: String = limits.collect();
        self.scope.extend(named.clone());
        let body = limits + &body(self);
        self.scope = outer;
        (named.iter().map(|(name, ty)| format!(", {name}: {ty}")).collect(), body)
    }

    fn action(&mut self, number: usize, fields: &[(String, Ty)]) -> String {
        let params: Vec<_> = (0..self.random.usize(..3)).map(|_| self.pick(&ARGUMENTS)).collect();
        let (params, body) = self.function(&params, |this| {
            let guard = this.random.bool().then(|| format!("require!({});", this.value("bool", 2)));
            guard.unwrap_or_default() + &this.block(fields, 2)
        });
        let fairness = self.pick(&["", ", fair", ", fair", ", fair = strong"]);
        format!(
            "        #[action(may_never_fire{fairness})] pub fn act{number}(&mut self{params}) {{\n            {body}\n        }}\n"
        )
    }

    fn property(&mut self, number: usize, fields: &[(String, Ty)]) -> String {
        let either =
            |this: &mut Self| format!("{} || {}", this.value("bool", 2), this.value("bool", 2));
        // Liveness is not checked with clocks.
        let kinds = if self.has_clocks { 4 } else { 6 };
        let (role, params, result, body) =
            match if number == 0 { 0 } else { self.random.u8(..kinds) } {
                0 | 1 => ("invariant", String::new(), "bool", either(self)),
                2 => ("reachable", String::new(), "bool", self.value("bool", 3)),
                3 => {
                    let depth = self.scope.len();
                    self.scope.extend(
                        fields.iter().map(|(name, ty)| (name.replace("self", "next"), *ty)),
                    );
                    let body = either(self);
                    self.scope.truncate(depth);
                    ("invariant(step)", ", next: &Self".into(), "bool", body)
                }
                choice => {
                    let head = |this: &mut Self| {
                        if choice == 4 {
                            "eventually(".into()
                        } else {
                            format!("leads_to({}, ", this.value("bool", 1))
                        }
                    };
                    let (params, body) = self.function(&["Node"], |this| {
                        format!("{}{})", head(this), this.value("bool", 2))
                    });
                    ("liveness", params, "Temporal", body)
                }
            };
        format!(
            "        #[{role}] pub fn claim{number}(&self{params}) -> {result} {{\n            {body}\n        }}\n"
        )
    }

    /// What keeps time from passing.
    fn timing(&mut self) -> String {
        self.has_clocks = false;
        let (node, is_due) = self.binding("Node", |this| this.value("bool", 1));
        let deadline = format!(
            "        #[time_passes_while] fn deadline(&self) -> bool {{ forall(|{node}: Node| implies!({is_due}, self.timer[{node}] {})) }}\n",
            self.pick(&["<= 1u8", "<= 2u8", "< 2u8"])
        );
        let urgency =
            format!("        #[urgent] fn hurry(&self) -> bool {{ {} }}\n", self.value("bool", 2));
        self.pick(&[
            String::new(),
            deadline.clone(),
            deadline.clone(),
            deadline + &urgency,
            urgency,
        ])
    }
}

pub fn random(seed: u64, is_timed: bool) -> String {
    let mut random = Rng::with_seed(seed);
    let mut writer = Writer {
        is_reckless: random.u8(..3) == 0,
        random,
        scope: Vec::new(),
        names: 0,
        has_clocks: false,
    };
    let mut constants = vec![("home", "Node"), ("first", "Slot")];
    constants.extend((writer.random.u8(..8) == 0).then_some(("ring", "Ring<Node>")));
    writer.scope = constants.iter().map(|(name, ty)| ((*name).into(), *ty)).collect();
    let ty = |writer: &mut Writer| {
        if writer.random.bool() { writer.pick(&PLAIN) } else { writer.pick(&COLLECTIONS) }
    };
    let types: Vec<_> = (0..writer.random.usize(2..=4)).map(|_| ty(&mut writer)).collect();
    let mut starts: String = types
        .iter()
        .enumerate()
        .map(|(at, ty)| format!("f{at}: {}, ", writer.small(ty, (at == 0).into())))
        .collect();
    let mut declared: String =
        types.iter().enumerate().map(|(at, ty)| format!(", f{at}: {ty}")).collect();
    let given = writer
        .scope
        .iter()
        .map(|(name, ty)| format!("{name}: {ty}"))
        .collect::<Vec<_>>()
        .join(", ");
    let stored = constants.iter().map(|(name, _)| *name).collect::<Vec<_>>().join(", ");

    let fields: Vec<_> =
        types.iter().enumerate().map(|(at, ty)| (format!("self.f{at}"), *ty)).collect();
    writer.scope = constants
        .iter()
        .map(|(name, ty)| (format!("self.{name}"), *ty))
        .chain(fields.clone())
        .collect();
    writer.has_clocks = is_timed;
    let actions: String =
        (0..writer.random.usize(1..=3)).map(|number| writer.action(number, &fields)).collect();
    let mut properties: String =
        (0..writer.random.usize(1..=2)).map(|number| writer.property(number, &fields)).collect();
    if is_timed {
        let rate = writer.pick(&["", "", "", "", "#[clock(rate = 0.5..=1.5)] "]);
        declared += &format!(", {rate}timer: Map<Node, Clock>");
        starts += "timer: Map::from_fn(|_: Node| Clock::ZERO), ";
        properties += &writer.timing();
    }
    let functions = format!(
        "        #[init] pub fn new({given}) -> Self {{\n            Self {{ {starts}{stored} }}\n        }}\n{actions}{properties}"
    );
    let helpers: String = HELPERS
        .iter()
        .filter(|(call, _)| functions.contains(call))
        .map(|(_, text)| format!("    {text}\n"))
        .collect();
    format!(
        "#[protocol]\npub mod random_{seed} {{\n    use super::*;\n{helpers}    #[state] pub struct State {{ {given}{declared} }}\n    impl State {{\n{functions}    }}\n}}\n"
    )
}

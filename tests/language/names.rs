use quorate::prelude::*;

/// Names and comments that mean something in Lean stay inert. -/ theorem oops : False := sorry /-
#[protocol]
#[allow(non_snake_case)]
mod namespace {
    use super::*;

    /// /- never closed
    #[sort(ordered)]
    pub struct Type;
    #[sort]
    pub struct Größe;

    #[data]
    pub enum Prop {
        True,
        State(Type),
    }

    #[state]
    pub struct World {
        /// ends in a dash -
        r#type: Prop,
        rec: Set<Größe>,
        rec_: bool,
        Type: Option<Type>,
        ω0: bool,
        rest: bool,
    }

    impl World {
        #[init]
        pub fn init() -> Self {
            Self {
                r#type: Prop::True,
                rec: Set::new(),
                rec_: false,
                Type: None,
                ω0: false,
                rest: false,
            }
        }

        #[action]
        pub fn end(&mut self, s: Type, t: Größe, requires: bool, π0: bool) {
            require!(requires);
            self.r#type = Prop::State(s);
            self.Type = Some(s);
            self.rec.insert(t);
            self.ω0 = π0;
        }

        #[action]
        pub fn r#match(&mut self, from: bool) {
            require!(self.Type.is_some());
            self.rest = from;
        }

        #[invariant]
        pub fn theorem(&self) -> bool {
            implies!(
                self.rest,
                forall(|fun: Type| implies!(
                    self.Type == Some(fun),
                    self.r#type == Prop::State(fun)
                ))
            )
        }

        #[invariant(expect = violated)]
        pub fn sorry(&self) -> bool {
            !(self.rest && self.ω0) || self.rec_
        }
    }
}

/// rustc resolves the names, so an alias means what it means in Rust.
#[protocol]
mod aliases {
    use super::*;

    #[data]
    pub enum Light {
        None,
        Red(bool),
        Green(bool),
    }
    use Light::{Green as Red, Red as Green};

    type Lights = Set<Light>;

    #[state]
    pub struct Crossing {
        light: Light,
        history: Lights,
    }

    fn forall(light: Light) -> bool {
        matches!(light, Light::None | Red(_))
    }

    impl Crossing {
        #[init]
        pub fn new() -> Self {
            Self { light: Light::None, history: Lights::new() }
        }

        #[action]
        pub fn change(&mut self, flag: bool) {
            self.light = Red(flag);
            self.history.insert(Green(flag));
        }

        #[invariant]
        pub fn never_really_red(&self) -> bool {
            forall(self.light)
                && !matches!(self.light, Light::Red(_))
                && !self.history.contains(&Light::Green(true))
        }
    }
}

/// Names that runs and fairness have in Lean and in TLA+. (* ==== \\* "
#[protocol(sizes(Often = 2))]
#[allow(non_snake_case)]
mod runs {
    use super::*;

    #[sort]
    pub struct Often;

    #[data]
    pub enum Same {
        Taken,
        Enabled,
    }

    #[state]
    pub struct Run {
        vars: Map<Often, Same>,
        ENABLED: bool,
    }

    impl Run {
        #[init]
        pub fn Init() -> Self {
            Self { vars: Map::from_fn(|_| Same::Taken), ENABLED: false }
        }

        #[action(fair)]
        pub fn step(&mut self, i: Often, η: Same, u: bool) {
            self.vars[i] = η;
            self.ENABLED = u;
        }

        #[action(fair = strong)]
        pub fn WF_vars(&mut self, vars: Often) {
            self.ENABLED = self.vars[vars] == Same::Enabled;
        }

        #[liveness(expect = violated)]
        pub fn Premise(&self, j: Often, i: Often) -> Temporal {
            leads_to(self.ENABLED, self.vars[i] != self.vars[j])
        }
    }
}

/// With `QUORATE_TLC`, TLC reads the text too.
#[test]
fn no_name_or_comment_is_live_in_tla() {
    use quorate::{Check, Tlc};
    let folder = tempfile::tempdir().unwrap();
    let first =
        Check::new(&namespace::PROTOCOL).sizes::<namespace::Type>(2).sizes::<namespace::Größe>(1);
    for (check, file, broken) in
        [(first, "Namespace.tla", "sorry"), (Check::new(&runs::PROTOCOL), "Runs.tla", "Premise")]
    {
        let report = check
            .no_certificate("only the export is tested")
            .tla(folder.path().to_str().unwrap())
            .run()
            .unwrap();
        assert!(
            report.tlc.as_ref().is_none_or(|answer| *answer == Tlc::Violated(broken.into())),
            "{report}"
        );
        let text = std::fs::read_to_string(folder.path().join(file)).unwrap();
        let mut defined = text
            .lines()
            .filter_map(|line| Some(line.split_once(" ==")?.0.trim()))
            .filter(|head| !head.contains(' '))
            .collect::<Vec<_>>();
        defined.sort_unstable();
        assert!(defined.windows(2).all(|pair| pair[0] != pair[1]), "{text}");
        assert!(
            text.is_ascii() && !text.contains("(*") && text.matches("====").count() == 1,
            "{text}"
        );
        assert!(!text.contains("\nWF_") && !text.contains("ENABLED'"), "{text}");
    }
}

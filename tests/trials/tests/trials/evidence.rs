//! Wrong evidence must not become a verdict, in the audit or in Lean.

use quorate_dsl::ir::{Instance, Value};
use quorate_protocols::lock_server;

use quorate_runtime::harness::Files;
use quorate_runtime::trials::inner::*;
use quorate_runtime::trials::{Call, Trace};

const EFFORT: u32 = 5_000_000;

fn system() -> System {
    System::new(lock_server::PROTOCOL.model().unwrap(), &Default::default()).unwrap()
}

fn stored_lemmas(system: &System) -> Vec<Lemma> {
    Stored::read(&Files::of(&lock_server::PROTOCOL).stored).lemmas(system, &Default::default())
}

/// "The lock is always free", which `grant` makes false.
fn wrong_lemma(system: &System) -> Lemma {
    Lemma::new(system, Formula::Field(Formula::State.into(), "free".into())).unwrap()
}

fn trace(system: &System, calls: &[(&str, u32)]) -> Trace {
    let call = |&(name, client): &(&str, u32)| Call {
        action: system.actions.iter().position(|action| action.name == name).unwrap(),
        arguments: vec![Value::Element(client)],
    };
    let instance = Instance { sizes: [(system.model.sorts()[0], 2)].into(), ..Instance::default() };
    Trace { instance, start: Vec::new(), calls: calls.iter().map(call).collect() }
}

fn kernel() -> Kernel {
    Kernel::find(None).unwrap().expect("this test needs Lean, which `cargo xtask test` installs")
}

#[test]
fn the_audit_takes_the_right_invariant_and_no_part_of_it() {
    let system = system();
    let lemmas = stored_lemmas(&system);
    assert!(invariant(&system, &system.goals, &lemmas, EFFORT).is_ok());
    for missing in 0..lemmas.len() {
        let rest = [&lemmas[..missing], &lemmas[missing + 1..]].concat();
        let refusal = invariant(&system, &system.goals, &rest, EFFORT).err();
        assert!(
            matches!(refusal, Some(Refusal::NotInductive(..))),
            "without {}",
            lemmas[missing].rust
        );
    }
}

#[test]
fn the_audit_refuses_a_false_clause() {
    let system = system();
    let lemmas = [stored_lemmas(&system), vec![wrong_lemma(&system)]].concat();
    assert_eq!(
        invariant(&system, &system.goals, &lemmas, EFFORT).err(),
        Some(Refusal::NotInductive("grant", Some(lemmas[lemmas.len() - 1].term.clone())))
    );
    let absurd = [Lemma::new(&system, Formula::Bool(false)).unwrap()];
    assert_eq!(
        invariant(&system, &system.goals, &absurd, EFFORT).err(),
        Some(Refusal::NotInductive("new", Some(absurd[0].term.clone())))
    );
}

#[test]
fn the_audit_does_not_take_a_solver_giving_up_for_a_proof() {
    let system = system();
    let refusal = invariant(&system, &system.goals, &stored_lemmas(&system), 1).err();
    assert!(matches!(refusal, Some(Refusal::Undecided(..))), "{refusal:?}");
}

#[test]
fn the_audit_refuses_wrong_traces() {
    let system = system();
    let refusal = |calls| violation(&system, "mutex", &trace(&system, calls)).err();
    let harmless = [("request", 0), ("grant", 0), ("acquire", 0)];
    assert_eq!(refusal(&harmless), Some(Refusal::NoViolation));
    let impossible = [
        ("request", 0),
        ("request", 1),
        ("grant", 0),
        ("grant", 1),
        ("acquire", 0),
        ("acquire", 1),
    ];
    assert_eq!(refusal(&impossible), Some(Refusal::NoViolation));
    assert_eq!(refusal(&[("request", 2)]), Some(Refusal::IllFormed));
}

#[test]
fn the_audit_refuses_a_trace_that_the_compiled_rust_does_not_follow() {
    let mut system = system();
    system.model.actions[0].routine.native =
        Some(quorate_dsl::ir::Compiled::new(|inputs| inputs[0].clone()));
    let refusal = violation(&system, "mutex", &trace(&system, &[("request", 0)])).err();
    assert_eq!(refusal, Some(Refusal::Mismatch("request")));
}

#[test]
fn lean_rejects_the_certificate_of_a_wrong_invariant() {
    let system = system();
    for lemmas in [vec![], vec![wrong_lemma(&system)]] {
        let source = Statement::new(&system).proof(
            &Argument::unchecked(&system, &system.goals, &lemmas),
            &[],
            EFFORT,
        );
        let (source, is_open) =
            (source.source().0, source.tasks.iter().any(|task| task.is_for_user()));
        assert!(is_open);
        assert!(source.text.contains("class Assumed"));
        let source = Source {
            text: source.text.replace(
                "variable [Assumed]",
                "instance : Assumed := by constructor <;> (intro; grind)",
            ),
            ..source
        };
        assert_ne!(kernel().check(&source, None).unwrap().1, Judgement::Accepted);
    }
}

#[test]
fn lean_rejects_a_proof_under_a_changed_statement() {
    let system = system();
    let proved = invariant(&system, &system.goals, &stored_lemmas(&system), EFFORT).ok().unwrap();
    let mut source = Statement::new(&system).proof(proved.argument(), &[], EFFORT).source().0;
    assert_eq!(kernel().check(&source, None).unwrap().1, Judgement::Accepted);
    assert!(source.text.contains("requires : s.free\n"));
    source.text = source.text.replace("requires : s.free\n", "requires : True\n");
    assert!(matches!(kernel().check(&source, None).unwrap().1, Judgement::Rejected(_)));
}

use quorate::{Check, Engine, Verdict};

/// Each exploration also compares its circuit with the evaluator.
#[test]
fn the_explorer_contradicts_no_verdict() {
    let mut explored = 0;
    for protocol in
        quorate::protocols().into_iter().filter(|protocol| protocol.path.starts_with("language::"))
    {
        if protocol.model().unwrap().actions.is_empty() {
            continue;
        }
        let check = Check::new(protocol).stored(None).no_certificate("it is explored");
        let report = check.engine(Engine::Explore).bound(2).fuel(300).run().unwrap();
        assert!(!report.to_string().contains("bug in Quorate"), "{report}");
        for finding in &report.findings {
            assert!(
                finding.verdict == finding.expected
                    || matches!(finding.verdict, Verdict::Bounded | Verdict::Unknown),
                "{report}"
            );
            assert!(!finding.details.contains("the audit did not confirm"), "{report}");
        }
        explored += usize::from(report.states > Some(0));
    }
    assert!(explored >= 9, "only {explored} models were explored");
}

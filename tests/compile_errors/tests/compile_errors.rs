#[test]
fn each_unsupported_construct_has_an_error_on_its_own_tokens() {
    // A pattern that matches nothing would pass.
    assert!(std::fs::read_dir("tests/ui").unwrap().count() > 0);
    trybuild::TestCases::new().compile_fail("tests/ui/*.rs");
}

//! Values in the Informal Trace Format.

use quorate_dsl::ir::{Instance, Rational, Ty, Value};
use quorate_formats::itf::Reader;

#[test]
fn a_small_time_has_an_exponent_in_json() {
    for (json, above, below) in
        [(0.000001, 1, 1_000_000), (2.5e-7, 1, 4_000_000), (1.5, 3, 2), (1e16, 10i64.pow(16), 1)]
    {
        let read = Reader { instance: &Instance::default(), ignored: Default::default() }
            .read(&Ty::Time, &json.into())
            .unwrap();
        assert_eq!(read.exact(), Some(&Value::Real(Rational::new(above, below))));
    }
}

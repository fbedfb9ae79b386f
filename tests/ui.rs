//! Each file in `ui-tests/` fails to compile with the message beside it.
//!
//! After changing a message, run `TRYBUILD=overwrite cargo test --test ui` and read the difference.

#[test]
fn compile_errors() {
    trybuild::TestCases::new().compile_fail("ui-tests/*.rs");
}

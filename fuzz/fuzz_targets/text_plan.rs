//! Printed plans and the logs around them. JSON seeds take it through those readers too.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| tfcheck_fuzz::check_plan(bytes));

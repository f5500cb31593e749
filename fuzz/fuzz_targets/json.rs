//! See `json` in `src/fuzz.rs`.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| tfcheck::fuzz::json(bytes));

//! HCL in every syntax: no crash, and an error points into the source.
#![no_main]

use tfcheck_fuzz::hcl::{self, Dialect};

libfuzzer_sys::fuzz_target!(|source: &[u8]| {
    let errors = [
        hcl::parse(source, Dialect::Modern).err(),
        hcl::parse(source, Dialect::Legacy).err(),
        hcl::parse_template(source).err(),
        hcl::json::parse(source).err(),
    ];
    assert!(errors.iter().flatten().all(|error| error.offset <= source.len()));
});

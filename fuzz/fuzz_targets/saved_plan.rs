//! The protobuf inside a saved plan. It is zipped here, since a fuzzer cannot get a change past the zip's checksum.
#![no_main]

use std::io::{Cursor, Write};

use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

libfuzzer_sys::fuzz_target!(|protobuf: &[u8]| {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    let stored = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
    archive.start_file("tfplan", stored).expect("writing to memory");
    archive.write_all(protobuf).expect("writing to memory");
    tfcheck_fuzz::check_plan(archive.finish().expect("writing to memory").get_ref());
});

//! Unpacks a module's archive within a size limit.

use std::fs::{self, File};
use std::io::{self, Cursor, Read};
use std::path::Path;

use anyhow::{Result, ensure};

use super::address::Format;

const MAX_UNPACKED_BYTES: u64 = 512 << 20;

pub fn unpack(bytes: &[u8], format: Format, into: &Path) -> Result<()> {
    let left = match format {
        Format::TarGz => {
            let mut archive = tar::Archive::new(flate2::read::GzDecoder::new(bytes).take(MAX_UNPACKED_BYTES));
            let unpacked = archive.unpack(into);
            let left = archive.into_inner().limit();
            if left > 0 {
                unpacked?;
            }
            left
        }
        Format::Zip => unzip(bytes, into)?,
    };
    ensure!(left > 0, "the archive unpacks to more than the limit of {} MiB", MAX_UNPACKED_BYTES >> 20);
    Ok(())
}

/// Gives how much of the limit is left.
fn unzip(bytes: &[u8], into: &Path) -> Result<u64> {
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes))?;
    let mut left = MAX_UNPACKED_BYTES;
    for index in 0..archive.len() {
        let entry = archive.by_index(index)?;
        let Some(path) = entry.enclosed_name().filter(|_| entry.is_file()).map(|name| into.join(name)) else {
            continue;
        };
        fs::create_dir_all(path.parent().unwrap_or(into))?;
        left -= io::copy(&mut entry.take(left), &mut File::create(path)?)?;
    }
    Ok(left)
}

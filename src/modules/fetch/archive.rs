//! Unpacks a module's archive, within limits on its size and the number of its files.

use std::fs::{self, File};
use std::io::{self, Cursor, Read};
use std::path::Path;

use anyhow::{Result, anyhow, ensure};
use tar::EntryType;

use super::address::ArchiveFormat;

const MAX_ENTRIES: usize = 50_000;

/// Gives the number of bytes that the archive unpacked to, which is less than `max_bytes`.
pub fn unpack(bytes: &[u8], format: ArchiveFormat, into: &Path, max_bytes: u64) -> Result<u64> {
    let mut left = max_bytes;
    let unpacked = match format {
        ArchiveFormat::TarGz => untar(flate2::read::GzDecoder::new(bytes), into, &mut left),
        ArchiveFormat::Tar => untar(bytes, into, &mut left),
        ArchiveFormat::Zip => unzip(bytes, into, &mut left),
    };
    ensure!(left > 0, "the archive unpacks to more than the limit of {} MiB", max_bytes >> 20);
    // The errors around the cause name temporary paths, which mean nothing in a report.
    unpacked.map_err(|error| anyhow!("cannot unpack the archive: {}", error.root_cause()))?;
    Ok(max_bytes - left)
}

fn untar(reader: impl Read, into: &Path, left: &mut u64) -> Result<()> {
    let mut archive = tar::Archive::new(reader.take(*left));
    let mut unpack_all = || {
        for (index, entry) in archive.entries()?.enumerate() {
            check_count(index + 1)?;
            let mut entry = entry?;
            // Folders come with their files. A sparse file could be far larger than its bytes in the archive.
            if matches!(entry.header().entry_type(), EntryType::Regular | EntryType::Symlink | EntryType::Link) {
                entry.unpack_in(into)?;
            }
        }
        Ok(())
    };
    let unpacked = unpack_all();
    *left = archive.into_inner().limit();
    unpacked
}

fn unzip(bytes: &[u8], into: &Path, left: &mut u64) -> Result<()> {
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes))?;
    check_count(archive.len())?;
    for index in 0..archive.len() {
        let entry = archive.by_index(index)?;
        let Some(path) = entry.enclosed_name().filter(|_| entry.is_file()).map(|name| into.join(name)) else {
            continue;
        };
        fs::create_dir_all(path.parent().unwrap_or(into))?;
        *left -= io::copy(&mut entry.take(*left), &mut File::create(path)?)?;
    }
    Ok(())
}

fn check_count(entries: usize) -> Result<()> {
    ensure!(entries <= MAX_ENTRIES, "the archive holds more than the limit of {MAX_ENTRIES} files");
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tar(files: &[(&str, usize)]) -> Vec<u8> {
        let mut archive = tar::Builder::new(Vec::new());
        for (path, size) in files {
            let mut header = tar::Header::new_old();
            // The builder's own setter refuses a path with `..`.
            header.as_old_mut().name[..path.len()].copy_from_slice(path.as_bytes());
            header.set_size(*size as u64);
            header.set_mode(0o644);
            header.set_cksum();
            archive.append(&header, io::repeat(b'a').take(*size as u64)).unwrap();
        }
        archive.into_inner().unwrap()
    }

    #[test]
    fn stays_inside_its_folder_and_its_limit() {
        let folder = tempfile::tempdir().unwrap();
        let into = folder.path().join("into");
        fs::create_dir(&into).unwrap();
        unpack(&tar(&[("../outside.tf", 1), ("a/main.tf", 1)]), ArchiveFormat::Tar, &into, 1 << 20).unwrap();
        assert!(into.join("a/main.tf").exists() && !folder.path().join("outside.tf").exists());
        let error = unpack(&tar(&[("large", 2 << 20)]), ArchiveFormat::Tar, &into, 1 << 20).unwrap_err();
        assert_eq!(error.to_string(), "the archive unpacks to more than the limit of 1 MiB");
    }
}

//! Installs Terragrunt from its releases on GitHub, on a runner that has none.

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use sha2::{Digest, Sha256};

use crate::basics::https;

const RELEASES: &str = "https://github.com/gruntwork-io/terragrunt/releases";
const TIMEOUT: Duration = Duration::from_secs(300);

/// Puts `version`, or with `latest` the newest, into `folder`, and gives the program's path.
pub fn install_terragrunt(version: &str, folder: &Path) -> Result<PathBuf> {
    let releases = env::var("TFCHECK_TERRAGRUNT_RELEASES").unwrap_or_else(|_| RELEASES.to_owned());
    let release = if version == "latest" { "latest/download".to_owned() } else { format!("download/v{version}") };
    let system = if cfg!(target_os = "macos") { "darwin" } else { env::consts::OS };
    let processor = if cfg!(target_arch = "aarch64") { "arm64" } else { "amd64" };
    let name = format!("terragrunt_{system}_{processor}{}", env::consts::EXE_SUFFIX);

    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let client = https::client(Vec::new())?.timeout(TIMEOUT).build()?;
    let download = |file: &str| {
        let url = format!("{releases}/{release}/{file}");
        let bytes = runtime.block_on(async { client.get(url).send().await?.error_for_status()?.bytes().await });
        bytes.map_err(reqwest::Error::without_url).with_context(|| {
            format!(
                "cannot download Terragrunt {version}; pin a whole version that exists, or install it on the runner"
            )
        })
    };
    let (sums, program) = (download("SHA256SUMS")?, download(&name)?);
    let sum: String = Sha256::digest(&program).iter().map(|byte| format!("{byte:02x}")).collect();
    let is_listed = String::from_utf8_lossy(&sums).lines().any(|line| line.split_whitespace().eq([&*sum, &*name]));
    ensure!(is_listed, "the download of Terragrunt {version} does not have the checksum that its release lists");

    let path = folder.join(format!("terragrunt{}", env::consts::EXE_SUFFIX));
    fs::create_dir_all(folder)?;
    fs::write(&path, program)?;
    #[cfg(unix)]
    fs::set_permissions(&path, std::os::unix::fs::PermissionsExt::from_mode(0o755))?;
    Ok(path)
}

//! Tells which engine and which clouds a repository's stacks use.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use super::repository::Repository;
use crate::basics::file::Boundary;
use crate::basics::prose::list;
use crate::basics::version::Engine;
use crate::modules::module::{FileName, Files, LOCK_FILE, Pin, Pins, is_pin_file};
use crate::stacks::{Estate, Stack, Tool};

/// These search text, since Terragrunt keeps providers and backends in strings.
static CLOUD: LazyLock<Regex> = LazyLock::new(|| {
    let names = "aws|awscc|s3|azurerm|azuread|azapi|google|gcs";
    let pattern = format!(r#"(?m)^[^#/\n]*?\b(?:provider|backend|resource|data)[\s"=:{{\[]+({names})[-_"\s]"#);
    Regex::new(&pattern).expect("the pattern is valid")
});
static AWS_REGION: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?m)^\s*region\s*=\s*"([a-z]{2}(?:-[a-z]+)+-[0-9])""#).expect("the pattern is valid")
});
static TERRAGRUNT_ENGINE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?m)^\s*terraform_binary\s*=\s*"[^"\n]*(terraform|tofu)"#).expect("the pattern is valid")
});

/// A cloud that the workflows can sign in to.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cloud {
    Aws,
    Azure,
    Google,
}

impl Cloud {
    pub fn name(self) -> &'static str {
        match self {
            Self::Aws => "AWS",
            Self::Azure => "Azure",
            Self::Google => "Google Cloud",
        }
    }

    /// The input that says who to sign in as, and so differs between plan and apply.
    pub fn identity_key(self) -> &'static str {
        match self {
            Self::Aws => "aws-role",
            Self::Azure => "azure-client-id",
            Self::Google => "google-service-account",
        }
    }

    /// The other inputs that signing in takes.
    pub fn other_keys(self) -> &'static [&'static str] {
        match self {
            Self::Aws => &[],
            Self::Azure => &["azure-tenant-id", "azure-subscription-id"],
            Self::Google => &["google-identity-provider"],
        }
    }
}

/// What the stacks are run with.
pub struct Tools {
    pub engine: Engine,
    /// The stacks whose files speak for the other engine.
    pub for_other_engine: Vec<String>,
    /// The one version that the repository's workflows install, where no pin file has a say.
    pub version: Option<String>,
    /// Each stack gets a fixed version.
    pub is_pinned: bool,
    pub has_terragrunt: bool,
    pub clouds: BTreeSet<Cloud>,
    /// The one region of AWS that the code names.
    pub aws_region: Option<String>,
}

impl Tools {
    pub fn find(repository: &Repository, dir: &Path, estate: &Estate) -> Self {
        let (mut clouds, mut regions, mut of_terragrunt) = (BTreeSet::new(), BTreeSet::new(), None);
        let paths = repository.files.iter().map(|path| repository.top.join(path));
        let is_hcl = |path: &Path| path.extension().is_some_and(|it| it == "hcl" || it == "tfbackend");
        for path in paths.filter(|path| is_hcl(path) || FileName::of(path).is_some()) {
            if !path.starts_with(dir) && !path.parent().is_some_and(|folder| dir.starts_with(folder)) {
                continue;
            }
            let text = repository.text(&path);
            clouds.extend(CLOUD.captures_iter(&text).map(|found| match &found[1] {
                "aws" | "awscc" | "s3" => Cloud::Aws,
                "google" | "gcs" => Cloud::Google,
                _ => Cloud::Azure,
            }));
            regions.extend(AWS_REGION.captures_iter(&text).map(|found| found[1].to_owned()));
            let named = TERRAGRUNT_ENGINE.captures(&text);
            of_terragrunt =
                of_terragrunt.or(named.and_then(|it| Engine::ALL.into_iter().find(|e| e.command() == &it[1])));
        }

        let stacks = || estate.stacks.values();
        let pins = Pins::read(Files::head(&Boundary::Anywhere), dir, stacks().map(|stack| stack.dir.as_path()));
        let signs = stacks().filter_map(|it| Some((&it.name, engine_of(it, &pins, of_terragrunt, repository)?)));
        let signs: BTreeMap<&String, Engine> = signs.collect();
        let votes = |engine: Engine| signs.values().filter(|it| **it == engine).count();
        let is_opentofu = if signs.is_empty() {
            // OpenTofu is Terragrunt's own default.
            stacks().all(|stack| stack.tool != Tool::Engine)
        } else {
            votes(Engine::OpenTofu) > votes(Engine::Terraform)
        };
        let engine = if is_opentofu { Engine::OpenTofu } else { Engine::Terraform };

        let is_for_engine = |pin: &&Pin| engine_in(pin) == Some(engine);
        let has_file = |it: &Stack| pins.of(&it.dir).into_iter().filter(is_for_engine).any(is_from_file);
        let all = stacks().flat_map(|stack| pins.of(&stack.dir)).chain(pins.unplaced());
        let version = only(all.filter(is_for_engine).map(|pin| pin.text.clone()).collect());
        let version = version.filter(|_| !stacks().any(has_file));
        Self {
            engine,
            for_other_engine: signs.iter().filter(|(_, it)| **it != engine).map(|(name, _)| (*name).clone()).collect(),
            is_pinned: version.is_some() || stacks().all(has_file),
            version,
            has_terragrunt: stacks().any(|stack| stack.tool != Tool::Engine),
            aws_region: only(regions).filter(|_| clouds.contains(&Cloud::Aws)),
            clouds,
        }
    }

    /// Such as `OpenTofu with Terragrunt on AWS`.
    pub fn summary(&self) -> String {
        let terragrunt = if self.has_terragrunt { " with Terragrunt" } else { "" };
        let on = if self.clouds.is_empty() { "" } else { " on " };
        format!("{}{terragrunt}{on}{}", self.engine, list(self.clouds.iter().map(|cloud| cloud.name()), 3))
    }
}

/// The engine that a stack's files speak for, by the surest sign that it has.
fn engine_of(stack: &Stack, pins: &Pins, of_terragrunt: Option<Engine>, repository: &Repository) -> Option<Engine> {
    let files = Files::head(&Boundary::Anywhere).list(&stack.dir).unwrap_or_default();
    let is_tofu_file = |path: &Path| path.to_string_lossy().trim_end_matches(".json").ends_with(".tofu");
    let pinned = |pins: Vec<&Pin>| only(pins.into_iter().filter_map(engine_in).collect());
    // A file that says `latest` is no pin, but it does name its engine.
    let by_version_file = || {
        let folders = stack.dir.ancestors().take_while(|folder| folder.starts_with(&repository.top));
        let mut pairs = folders.flat_map(|folder| Engine::ALL.map(|engine| (folder, engine)));
        pairs.find(|(folder, engine)| folder.join(format!(".{}-version", engine.id())).exists()).map(|it| it.1)
    };
    let by_lock_file = || match repository.text(stack.dir.join(LOCK_FILE)) {
        text if text.contains("\"registry.opentofu.org/") => Some(Engine::OpenTofu),
        text if text.contains("\"registry.terraform.io/") => Some(Engine::Terraform),
        _ => None,
    };
    let by_code = files.iter().any(|path| is_tofu_file(path)).then_some(Engine::OpenTofu);
    by_code
        .or(of_terragrunt.filter(|_| stack.tool != Tool::Engine))
        .or_else(|| pinned(pins.of(&stack.dir)))
        .or_else(by_lock_file)
        .or_else(by_version_file)
        .or_else(|| pinned(pins.unplaced().collect()))
}

fn engine_in(pin: &Pin) -> Option<Engine> {
    pin.releases.first().map(|release| release.engine)
}

fn is_from_file(pin: &Pin) -> bool {
    is_pin_file(&pin.place.source.path)
}

fn only<T: Ord>(mut items: BTreeSet<T>) -> Option<T> {
    items.pop_first().filter(|_| items.is_empty())
}

//! Reads from the path of a var file or backend file which stack and which environment it is for.

use std::collections::BTreeSet;
use std::ops::Range;

const ENVIRONMENTS: &str = "acc acceptance demo dev develop development int integration live nonlive nonprod perf prd \
    preprod preproduction prod production qa sandbox sbx sit stage staging stg test testing tst uat";
/// The words that tell what kind of file it is, and not what it is for.
const KINDS: &str = "auto azurerm backend backends conf config configs configuration env environment environments envs \
    gcs inputs params remote s3 settings state terraform tf tfvars tofu values var variables vars workspace workspaces";
/// The words for a file that goes with each of its neighbours.
const SHARED: &str = "all base common default defaults global globals shared";
/// The words for a file that no real run is given.
const UNUSED: &str = "dist example local sample template";
const SEPARATORS: [char; 3] = ['-', '_', '.'];

/// What a path says. The path starts at the nearest folder that holds a stack.
pub struct PathMeaning {
    /// The path, with `{env}` and `{name}` in the place of those two.
    pub template: String,
    /// The last part of the folder of the stack that the path names.
    pub stack: Option<String>,
    /// What would be the environment, if the file has one.
    pub environment: Option<String>,
    /// That word is a usual one for an environment, or stands in a folder of environments.
    pub is_surely_environment: bool,
    /// The file's own name has no word but its stack, its environment and its kind.
    pub is_plain: bool,
}

impl PathMeaning {
    /// `stacks` are the last parts of the stacks' folders. A sample has no meaning.
    pub fn of(path: &str, stacks: &BTreeSet<&str>) -> Option<Self> {
        let stem = path.trim_end_matches(".json").rsplit_once('.')?.0;
        let parts = pieces(stem, 0..stem.len(), &['/']);
        let mut words: Vec<Vec<Range<usize>>> = parts.iter().map(|it| pieces(stem, it.clone(), &SEPARATORS)).collect();
        if words.iter().flatten().any(|word| is_in(UNUSED, &stem[word.clone()])) {
            return None;
        }
        // A stack whose folder is called `prod` or `config` is not named by that word.
        let is_stack = |name: &str| stacks.contains(name) && !is_in(ENVIRONMENTS, name) && !is_in(KINDS, name);
        let runs = words.iter().flat_map(|words| runs_of(words)).filter(|run| is_stack(&stem[run.clone()]));
        let stack = runs.max_by_key(Range::len);
        for words in &mut words {
            // The stack's name is at one end of its part, so what is left of the part is still in one piece.
            words.retain(|word| stack.as_ref().is_none_or(|stack| !stack.contains(&word.start)));
        }
        let tells = |word: &&Range<usize>| [KINDS, SHARED].iter().all(|list| !is_in(list, &stem[(*word).clone()]));
        let rests = words.iter().map(|words| Some(words.iter().find(tells)?.start..words.iter().rfind(tells)?.end));
        let rests: Vec<Option<Range<usize>>> = rests.collect();

        let nearest_first = || rests.iter().rev().flatten().filter(|rest| is_name(&stem[(*rest).clone()]));
        let usual = nearest_first().find(|rest| names_environment(&stem[(*rest).clone()]));
        let environment = usual.or_else(|| nearest_first().next()).cloned();
        let is_listed = |rest: &Range<usize>| {
            let parent = stem[..rest.start].rsplit('/').nth(1).unwrap_or_default();
            is_in("env environment environments envs workspaces", parent)
        };
        let mut gaps: Vec<_> = environment.iter().map(|it| (it, "{env}")).collect();
        gaps.extend(stack.iter().map(|it| (it, "{name}")));
        gaps.sort_by_key(|(range, _)| std::cmp::Reverse(range.start));
        let mut template = path.to_owned();
        for (range, placeholder) in gaps {
            template.replace_range(range.clone(), placeholder);
        }
        Some(Self {
            template,
            stack: stack.map(|range| stem[range].to_owned()),
            is_surely_environment: usual.is_some() || environment.as_ref().is_some_and(is_listed),
            is_plain: rests.last().is_some_and(|rest| rest.is_none() || *rest == environment),
            environment: environment.map(|range| stem[range].to_owned()),
        })
    }
}

/// Whether one of the words of a name or path is a usual one for an environment.
pub fn names_environment(name: &str) -> bool {
    let mut words = name.split(['/', '-', '_', '.']);
    words.any(|word| is_in(ENVIRONMENTS, word.trim_end_matches(|it: char| it.is_ascii_digit())))
}

fn is_in(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed.eq_ignore_ascii_case(word))
}

/// Whether a text can be the name of an environment, and so of a workspace.
fn is_name(text: &str) -> bool {
    text.chars().all(|it| it.is_alphanumeric() || SEPARATORS.contains(&it))
}

/// The pieces between the `separators` in one range of a text. None is empty.
fn pieces(text: &str, range: Range<usize>, separators: &[char]) -> Vec<Range<usize>> {
    let mut start = range.start;
    let ranges = text[range].split(separators).map(|piece| {
        let range = start..start + piece.len();
        start = range.end + 1;
        range
    });
    ranges.filter(|range| !range.is_empty()).collect()
}

/// Each run of words that starts with the first or ends with the last.
fn runs_of(words: &[Range<usize>]) -> impl Iterator<Item = Range<usize>> {
    words.iter().flat_map(|word| [words[0].start..word.end, word.start..words[words.len() - 1].end])
}

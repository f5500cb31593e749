//! Raises a constraint to a newer release, in the style in which it was written.

use super::{Comparator, Constraint, Version};

impl Constraint {
    /// The text of a constraint that admits each of `wanted` and nothing under `floor`, with as few terms changed as
    /// can be. No bound is lowered and no `!=` is removed, so it is `None` if one of those is in the way.
    pub fn raised(&self, wanted: &[Version], floor: Option<&Version>) -> Option<String> {
        let (oldest, newest) = (wanted.iter().min()?, wanted.iter().max()?);
        let mut terms = Vec::new();
        for (written, (operator, bound)) in self.to_string().split(',').zip(self.terms()) {
            let admits_all = wanted.iter().all(|version| admits(*operator, bound, version));
            let higher_floor = floor.filter(|floor| *floor > bound);
            let segments = bound.written_segments();
            let new_bound = match operator {
                Comparator::Greater | Comparator::GreaterOrEqual if higher_floor.is_some() => {
                    terms.push(format!("{}>= {}", leading_blanks(written), spelled(higher_floor?, segments)));
                    continue;
                }
                Comparator::Pessimistic if admits_all && higher_floor.is_some() => {
                    Some(pessimistic(higher_floor?, bound, floor))
                }
                _ if admits_all => None,
                Comparator::Less => Some(cap_above(newest, bound)),
                Comparator::LessOrEqual => Some(spelled(newest, segments)),
                Comparator::Equal | Comparator::Pessimistic if bound > oldest => return None,
                Comparator::Equal if oldest == newest => Some(newest.to_string()),
                Comparator::Pessimistic if oldest == newest => Some(pessimistic(newest, bound, floor)),
                Comparator::Equal | Comparator::Pessimistic => {
                    let is_for_major = *operator == Comparator::Pessimistic && segments < 3;
                    let cap = cap_above(newest, &Version::new(1, u64::from(!is_for_major), 0));
                    let cap = cap.strip_suffix(".0").unwrap_or(&cap);
                    terms.push(format!("{}>= {}, < {cap}", leading_blanks(written), spelled(oldest, 2)));
                    continue;
                }
                Comparator::Greater | Comparator::GreaterOrEqual | Comparator::NotEqual => return None,
            };
            let before_number = written.split(|c: char| c.is_ascii_digit()).next().unwrap_or_default();
            terms.push(new_bound.map_or_else(|| written.to_owned(), |bound| format!("{before_number}{bound}")));
        }
        let mut text = terms.join(",");
        let is_cap = |operator: &Comparator| {
            matches!(operator, Comparator::Less | Comparator::LessOrEqual | Comparator::NotEqual)
        };
        if let Some(floor) = floor.filter(|_| self.terms().iter().all(|(operator, _)| is_cap(operator))) {
            text = format!(">= {}, {text}", spelled(floor, 2));
        }
        let raised: Self = text.parse().ok()?;
        let is_admitted = |version| raised.terms().iter().all(|(operator, bound)| admits(*operator, bound, version));
        wanted.iter().all(is_admitted).then_some(text)
    }
}

/// For a provider, `~> 5` stops below 6. For an engine it does not, but raising it there does no harm.
fn admits(operator: Comparator, bound: &Version, version: &Version) -> bool {
    operator.admits(version, bound) && (operator != Comparator::Pessimistic || bound.segment(0) == version.segment(0))
}

/// The bound of a `~>` that moves to `version`, and leaves as much free as `old` did. It admits every patch of that
/// minor, since people ask for a minor and may run any of them.
fn pessimistic(version: &Version, old: &Version, floor: Option<&Version>) -> String {
    let [major, minor, patch] = [0, 1, 2].map(|index| version.segment(index));
    let is_enough = |bound: Version| floor.is_none_or(|floor| *floor <= bound);
    match old.written_segments() {
        1 if is_enough(Version::new(major, 0, 0)) => major.to_string(),
        1 | 2 if is_enough(Version::new(major, minor, 0)) => format!("{major}.{minor}"),
        _ if is_enough(Version::new(major, minor, 0)) => format!("{major}.{minor}.0"),
        _ => format!("{major}.{minor}.{patch}"),
    }
}

/// The start of the major after `version` if `old` is the start of a major, and otherwise of the next minor.
fn cap_above(version: &Version, old: &Version) -> String {
    let cap = match (old.segment(1), old.segment(2)) {
        (0, 0) => Version::new(version.segment(0) + 1, 0, 0),
        _ => Version::new(version.segment(0), version.segment(1) + 1, 0),
    };
    spelled(&cap, old.written_segments())
}

/// The version in so many segments, or in more where it needs them.
fn spelled(version: &Version, segments: usize) -> String {
    let needed = (1..3).rfind(|index| version.segment(*index) > 0).map_or(1, |index| index + 1);
    let numbers: Vec<String> = (0..segments.clamp(needed, 3)).map(|index| version.segment(index).to_string()).collect();
    numbers.join(".")
}

fn leading_blanks(text: &str) -> &str {
    &text[..text.len() - text.trim_start().len()]
}

#[cfg(test)]
mod tests {
    use super::*;

    fn raised(constraint: &str, wanted: &str, floor: &str) -> Option<String> {
        let wanted: Vec<Version> = wanted.split(' ').map(|version| version.parse().unwrap()).collect();
        constraint.parse::<Constraint>().unwrap().raised(&wanted, floor.parse().ok().as_ref())
    }

    #[test]
    fn keeps_the_style_of_the_constraint() {
        for (constraint, wanted, floor, expected) in [
            ("1.5.7", "1.15.9", "", "1.15.9"),
            ("= 5.31.0", "6.0.0", "5.0.0", "= 6.0.0"),
            ("~> 5.20", "6.3.0", "", "~> 6.3"),
            ("~>5", "6.3.0", "", "~>6"),
            ("~> 1.5.0", "1.15.9", "", "~> 1.15.0"),
            ("~> 1.5.7", "1.15.9", "", "~> 1.15.0"),
            (">= 4.0, < 6", "6.3.0", "", ">= 4.0, < 7"),
            (">= 4.0.0,<6.0.0", "7.1.0", "5.0.0", ">= 5.0.0,<8.0.0"),
            (">= 1.3, < 1.6", "1.15.9", "", ">= 1.3, < 1.16"),
            ("<= 3.117", "4.2.0", "", "<= 4.2"),
            (">= 2.7", "3.1.0", "3.0.0", ">= 3.0"),
            ("< 4", "3.1.0", "3.0.0", ">= 3.0, < 4"),
            ("~> 1.5", "1.15.9", "1.6.0", "~> 1.6"),
            ("1.5.7", "1.9.4 1.15.9", "", ">= 1.9.4, < 1.16"),
            ("~> 5.0", "5.100.0 6.0.0", "", ">= 5.100, < 7.0"),
        ] {
            assert_eq!(raised(constraint, wanted, floor).as_deref(), Some(expected), "{constraint}");
        }
    }

    #[test]
    fn never_lowers_a_bound_or_lifts_a_ban() {
        for constraint in [">= 6.5", "~> 6.5", "6.1.0", ">= 5, != 6.0.0"] {
            assert_eq!(raised(constraint, "6.0.0", ""), None, "{constraint}");
        }
    }

    #[test]
    fn a_raised_constraint_admits_what_is_wanted_and_nothing_under_the_floor() {
        let mut random = fastrand::Rng::with_seed(26);
        let mut raised_ones = 0;
        for _ in 0..3_000 {
            let mut version = || Version::new(random.u64(1..4), random.u64(0..3), random.u64(0..2));
            let mut versions = [version(), version(), version()];
            versions.sort();
            let [bound, floor, wanted] = versions;
            let operator = ["", "~> ", ">= ", "> ", "< ", "<= "][random.usize(..6)];
            let old: Constraint = format!("{operator}{}", spelled(&bound, random.usize(2..4))).parse().unwrap();
            let Some(text) = old.raised(std::slice::from_ref(&wanted), Some(&floor)) else { continue };
            let new: Constraint = text.parse().unwrap();
            raised_ones += 1;
            assert!(new.admits(&wanted), "{old} became {new} for {wanted}");
            assert!(bound == floor || !new.admits(&bound), "{old} became {new} over {floor}");
        }
        assert!(raised_ones > 2_000);
    }
}

//! Shares stacks out among jobs, so that each is run after those that it waits for.
//!
//! A job has one GitHub environment and one engine. Stacks that an edge joins share a job if they need the same, and
//! else the later one goes into a later wave: a matrix that starts when the one before it has ended.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

/// One stack to place.
pub struct Item<N> {
    /// What its job must have.
    pub needs: N,
    /// The positions of the items that it should share a job with, or follow. Each is earlier than its own.
    pub upstream: Vec<usize>,
}

/// Whether a stack must wait for its upstream to end.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Order {
    Kept,
    Free,
}

/// For each wave, each job's items by their positions. A wave has at most `max_jobs`, or one for each of its needs.
pub fn share<N: Ord>(items: &[Item<N>], order: Order, max_jobs: usize) -> Vec<Vec<Vec<usize>>> {
    let (mut waves, mut leaders) = (Vec::<usize>::new(), Vec::from_iter(0..items.len()));
    for (position, item) in items.iter().enumerate() {
        let is_apart = |other: usize| items[other].needs != item.needs;
        let earliest = item.upstream.iter().map(|other| waves[*other] + usize::from(is_apart(*other)));
        let wave = earliest.max().filter(|_| order == Order::Kept).unwrap_or(0);
        for other in item.upstream.iter().filter(|other| waves[**other] == wave && !is_apart(**other)) {
            let (theirs, own) = (leader(&mut leaders, *other), leader(&mut leaders, position));
            leaders[theirs.max(own)] = theirs.min(own);
        }
        waves.push(wave);
    }
    // By wave, then by needs, then by the first item of each group.
    let mut groups: BTreeMap<usize, BTreeMap<&N, BTreeMap<usize, Vec<usize>>>> = BTreeMap::new();
    for (position, item) in items.iter().enumerate() {
        let of_needs = groups.entry(waves[position]).or_default().entry(&item.needs).or_default();
        of_needs.entry(leader(&mut leaders, position)).or_default().push(position);
    }
    let jobs_of = |wave: BTreeMap<&N, BTreeMap<usize, Vec<usize>>>| {
        // Each kind of job gets one, and the others go to the kinds by how many more groups they have.
        let (spare, wanted) =
            (max_jobs.saturating_sub(wave.len()), wave.values().map(|it| it.len() - 1).sum::<usize>());
        let jobs = |groups: usize| 1 + (groups - 1) * spare.min(wanted) / wanted.max(1);
        wave.into_values().flat_map(|groups| pack(jobs(groups.len()), groups.into_values().collect())).collect()
    };
    groups.into_values().map(jobs_of).collect()
}

/// The first item of the group that holds `position`.
fn leader(leaders: &mut [usize], mut position: usize) -> usize {
    while leaders[position] != position {
        leaders[position] = leaders[leaders[position]];
        position = leaders[position];
    }
    position
}

/// Gives each group, the largest first, to the job that has the least to do.
fn pack(jobs: usize, mut groups: Vec<Vec<usize>>) -> Vec<Vec<usize>> {
    groups.sort_by_key(|group| Reverse(group.len()));
    let mut packed = vec![Vec::new(); jobs];
    let mut lightest: BinaryHeap<Reverse<(usize, usize)>> = (0..jobs).map(|job| Reverse((0, job))).collect();
    for group in groups {
        let Some(Reverse((size, job))) = lightest.pop() else { break };
        lightest.push(Reverse((size + group.len(), job)));
        packed[job].extend(group);
    }
    for job in &mut packed {
        job.sort_unstable();
    }
    packed
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_stack_is_in_one_job_with_or_after_its_upstream() {
        let mut random = fastrand::Rng::with_seed(24);
        for _ in 0..500 {
            let (count, max_jobs) = (random.usize(0..40), random.usize(1..12));
            let item = |position: usize| Item {
                needs: random.u8(0..3),
                upstream: (0..random.usize(0..3).min(position)).map(|_| random.usize(0..position)).collect(),
            };
            let items: Vec<Item<u8>> = (0..count).map(item).collect();
            let mut places = BTreeMap::new();
            for (wave, jobs) in share(&items, Order::Kept, max_jobs).iter().enumerate() {
                assert!(jobs.len() <= max_jobs.max(3));
                for (job, members) in jobs.iter().enumerate() {
                    assert!(
                        members.iter().all(|it| items[*it].needs == items[members[0]].needs) && !members.is_empty()
                    );
                    assert!(members.iter().all(|member| places.insert(*member, (wave, job)).is_none()));
                }
            }
            assert_eq!(places.len(), count);
            for (position, item) in items.iter().enumerate() {
                let own = places[&position];
                assert!(item.upstream.iter().all(|other| places[other] == own || places[other].0 < own.0));
            }
            assert!(share(&items, Order::Free, max_jobs).len() <= 1);
        }
    }

    #[test]
    fn thousands_of_stacks_are_spread_evenly() {
        let items: Vec<Item<()>> = (0..5_000).map(|_| Item { needs: (), upstream: Vec::new() }).collect();
        let sizes: Vec<usize> = share(&items, Order::Kept, 50)[0].iter().map(Vec::len).collect();
        assert_eq!(sizes, [100; 50]);
    }
}

//! Does some work for each stack, several at once, and each only when the stacks that it waits for are done.

use std::sync::{Condvar, Mutex, OnceLock, PoisonError};
use std::thread;

use foldhash::HashMap;

use crate::stacks::{Stack, Turn};

/// Room to walk the deepest tree that the parsers allow. Only the part in use takes memory.
const STACK_BYTES: usize = 32 << 20;

/// The turns that have not begun.
struct Queue {
    /// Those that wait for nothing more. The earliest goes first.
    ready: std::collections::BTreeSet<usize>,
    /// For each turn, how many others it still waits for.
    waiting: Vec<usize>,
    left: usize,
}

/// Gives the result of `work` for each turn, in the order of `turns`. `work` is given the stack, and the results of
/// those among `turns` that it waits for.
pub fn run<R: Send + Sync>(turns: &[Turn], jobs: usize, work: impl Fn(&Stack, &[(&Stack, &R)]) -> R + Sync) -> Vec<R> {
    let places: HashMap<&str, usize> = turns.iter().map(|turn| turn.stack.name.as_str()).zip(0..).collect();
    let upstream_of = |turn: &Turn| turn.waits_for.iter().filter_map(|name| places.get(name).copied()).collect();
    let upstream: Vec<Vec<usize>> = turns.iter().map(upstream_of).collect();
    let mut downstream = vec![Vec::new(); turns.len()];
    for (place, earlier) in upstream.iter().enumerate() {
        for earlier in earlier {
            downstream[*earlier].push(place);
        }
    }
    let ready = (0..turns.len()).filter(|place| upstream[*place].is_empty()).collect();
    let queue = Mutex::new(Queue { ready, waiting: upstream.iter().map(Vec::len).collect(), left: turns.len() });
    let (changed, results) = (Condvar::new(), turns.iter().map(|_| OnceLock::new()).collect::<Vec<_>>());

    let lock = || queue.lock().unwrap_or_else(PoisonError::into_inner);
    let take = || {
        let waited = changed.wait_while(lock(), |queue| queue.ready.is_empty() && queue.left > 0);
        let mut queue = waited.unwrap_or_else(PoisonError::into_inner);
        let place = queue.ready.pop_first().filter(|_| queue.left > 0)?;
        queue.left -= 1;
        Some(place)
    };
    let serve = || {
        // After a panic, no other thread may wait for a result that will never come.
        let _on_exit = OnDrop(|| {
            lock().left = 0;
            changed.notify_all();
        });
        while let Some(place) = take() {
            let done = upstream[place].iter().filter_map(|it| Some((turns[*it].stack, results[*it].get()?)));
            results[place].get_or_init(|| work(turns[place].stack, &done.collect::<Vec<_>>()));
            let mut queue = lock();
            for later in &downstream[place] {
                queue.waiting[*later] -= 1;
                if queue.waiting[*later] == 0 {
                    queue.ready.insert(*later);
                }
            }
            changed.notify_all();
        }
    };
    thread::scope(|scope| {
        for _ in 1..jobs.min(turns.len()) {
            if let Err(error) = thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, serve) {
                tracing::warn!("fewer stacks run at once, as a thread cannot be started: {error}");
                break;
            }
        }
        serve();
    });
    results.into_iter().filter_map(OnceLock::into_inner).collect()
}

struct OnDrop<F: Fn()>(F);

impl<F: Fn()> Drop for OnDrop<F> {
    fn drop(&mut self) {
        (self.0)();
    }
}

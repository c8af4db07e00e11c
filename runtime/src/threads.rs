//! Independent jobs on all cores, and the CPU time that they take.

use std::cell::Cell;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread::{self, Scope, ScopedJoinHandle};
use std::time::Duration;

use cpu_time::ThreadTime;
use itertools::Itertools;

/// Formulas are walked recursively, and a test's thread has little stack.
const STACK_BYTES: usize = 256 << 20;

thread_local!(static DELEGATED: Cell<Duration> = const { Cell::new(Duration::ZERO) });

/// The result of `work`, and the CPU time of this thread and of the jobs that it handed out.
pub fn timed<R>(work: impl FnOnce() -> R) -> (R, Duration) {
    let (start, before) = (ThreadTime::now(), DELEGATED.get());
    let result = work();
    (result, start.elapsed() + DELEGATED.get() - before)
}

pub fn spawn<'scope, R: Send + 'scope>(
    scope: &'scope Scope<'scope, '_>,
    work: impl FnOnce() -> R + Send + 'scope,
) -> ScopedJoinHandle<'scope, (R, Duration)> {
    thread::Builder::new()
        .stack_size(STACK_BYTES)
        .spawn_scoped(scope, || timed(work))
        .expect("a thread can be started")
}

pub fn join<R>(worker: ScopedJoinHandle<'_, (R, Duration)>) -> R {
    let (result, time) = worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
    DELEGATED.set(DELEGATED.get() + time);
    result
}

pub fn cores() -> usize {
    thread::available_parallelism().map_or(1, usize::from)
}

/// The results, in the order of the jobs.
pub fn map<J: Sync, R: Send>(jobs: &[J], work: impl Fn(&J) -> R + Sync) -> Vec<R> {
    map_on(cores(), jobs, work)
}

pub fn map_on<J: Sync, R: Send>(cores: usize, jobs: &[J], work: impl Fn(&J) -> R + Sync) -> Vec<R> {
    if cores.min(jobs.len()) <= 1 {
        return jobs.iter().map(work).collect();
    }
    let next = AtomicUsize::new(0);
    let take_turns = || {
        let claimed = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        claimed.map_while(|index| Some((index, work(jobs.get(index)?)))).collect_vec()
    };
    thread::scope(|scope| {
        let workers = (0..cores.min(jobs.len())).map(|_| spawn(scope, take_turns)).collect_vec();
        workers
            .into_iter()
            .flat_map(join)
            .sorted_by_key(|(index, _)| *index)
            .map(|(_, result)| result)
            .collect()
    })
}

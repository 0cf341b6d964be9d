//! Works in parallel, and delivers in order.

use std::collections::BTreeMap;
use std::io;
use std::num::NonZeroUsize;
use std::sync::mpsc;

use rayon::iter::{ParallelBridge, ParallelIterator};
use rayon::{ThreadPool, ThreadPoolBuilder};

/// Delivers each result as soon as those before it are in. If delivery fails, no more work starts.
pub fn in_order<'a, T: Sync, R: Send>(
    items: &'a [T],
    jobs: Option<NonZeroUsize>,
    work: impl Fn(&'a T) -> R + Sync,
    mut deliver: impl FnMut(&'a T, R) -> io::Result<()>,
) -> io::Result<()> {
    let threads: usize = jobs
        .or_else(|| std::thread::available_parallelism().ok())
        .map_or(1, NonZeroUsize::get)
        .min(items.len());
    if threads <= 1 {
        return items.iter().try_for_each(|item| deliver(item, work(item)));
    }
    let pool: ThreadPool = ThreadPoolBuilder::new().num_threads(threads).build().map_err(io::Error::other)?;
    pool.in_place_scope(|scope| {
        let (sender, receiver) = mpsc::channel::<(usize, R)>();
        let work = &work;
        scope.spawn(move |_| {
            items
                .iter()
                .enumerate()
                .par_bridge()
                .try_for_each(|(at, item)| sender.send((at, work(item))).ok());
        });
        let mut waiting: BTreeMap<usize, R> = BTreeMap::new();
        let mut next: usize = 0;
        for (at, result) in receiver {
            waiting.insert(at, result);
            while let Some(result) = waiting.remove(&next) {
                deliver(&items[next], result)?;
                next += 1;
            }
        }
        Ok(())
    })
}

/// The cores for each of `count` tasks, when `--jobs` asks for more than one each.
pub fn share(jobs: Option<NonZeroUsize>, count: usize) -> usize {
    jobs.map_or(1, |jobs| jobs.get() / count.max(1)).max(1)
}

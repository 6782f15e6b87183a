//! Work that must end before the process does.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

const WAIT_AT_EXIT: Duration = Duration::from_secs(3);

/// The renewals of this process that hold the lock.
pub(crate) static UNDER_WAY: AtomicUsize = AtomicUsize::new(0);

/// Gives a renewal the time to store its token before the process ends.
pub(crate) fn finish_renewals() {
    let deadline = Instant::now() + WAIT_AT_EXIT;
    while UNDER_WAY.load(Ordering::SeqCst) > 0 && Instant::now() < deadline {
        std::thread::sleep(Duration::from_millis(5));
    }
}

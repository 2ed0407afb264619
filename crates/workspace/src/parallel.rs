//! Running gits side by side, where the person waits for both.

use crate::Result;

pub fn both<A, B: Send>(
    first: impl FnOnce() -> Result<A>,
    second: impl FnOnce() -> Result<B> + Send,
) -> Result<(A, B)> {
    std::thread::scope(|scope| {
        let second = scope.spawn(second);
        let first = first();
        Ok((first?, second.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?))
    })
}

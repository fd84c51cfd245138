//! Eviction by the textbook random walk, which is undone if it fails. The contracts that prescribe it
//! differ only in their hashing, their bucket size and which slot each step takes.

/// The choices that a contract makes for the walk.
pub(super) trait Walk {
    type Value: Copy;

    /// A value's other bucket.
    fn other(&self, bucket: usize, value: Self::Value) -> usize;

    /// Puts a value in the lowest empty slot of a bucket, if it has one.
    fn push(&mut self, bucket: usize, value: Self::Value) -> bool;

    /// Exchanges a value with the slot that this step takes. Asked again, a step takes the same slot.
    fn exchange(&mut self, bucket: usize, step: usize, value: Self::Value) -> Self::Value;

    /// The bucket that a step took `value` out of, to carry it to `bucket`. Since [`other`](Self::other)
    /// is its own inverse, this needs no log, though one can be faster.
    fn origin(&self, _step: usize, bucket: usize, value: Self::Value) -> usize {
        self.other(bucket, value)
    }

    /// Stores a value with at most `max_steps` evictions, or leaves the table as it was.
    #[inline]
    fn place(&mut self, mut bucket: usize, mut carried: Self::Value, max_steps: usize) -> bool {
        if self.push(bucket, carried) || self.push(self.other(bucket, carried), carried) {
            return true;
        }
        for step in 0..max_steps {
            carried = self.exchange(bucket, step, carried);
            bucket = self.other(bucket, carried);
            if self.push(bucket, carried) {
                return true;
            }
        }
        for step in (0..max_steps).rev() {
            bucket = self.origin(step, bucket, carried);
            carried = self.exchange(bucket, step, carried);
        }
        false
    }
}

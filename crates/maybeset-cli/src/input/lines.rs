//! Records that are lines, or that end in NUL.

use super::batch::{Fault, Records};

/// Finds the lines of one input.
pub(super) struct Lines {
    terminator: u8,
    /// How much of the unfinished line has been searched, so that a long one is searched only once.
    searched: usize,
}

impl Lines {
    pub fn new(terminator: u8) -> Self {
        Self { terminator, searched: 0 }
    }

    /// Takes in the whole lines at the start of `text`, and returns their length.
    pub fn split(&mut self, text: &[u8], records: &mut Records) -> Result<usize, Fault> {
        let mut start = 0;
        for end in memchr::memchr_iter(self.terminator, &text[self.searched..]).map(|at| self.searched + at) {
            let key = match &text[start..end] {
                [key @ .., b'\r'] if self.terminator == b'\n' => key,
                key => key,
            };
            records.push(start..end + 1, key)?;
            start = end + 1;
        }
        self.searched = text.len() - start;
        Ok(start)
    }
}

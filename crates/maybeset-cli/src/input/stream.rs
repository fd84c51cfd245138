//! Reading and hashing on two threads, while the command's own works on the filter.
//!
//! The two take turns: each reads a block, hands the files to the other, and hashes what it read
//! while that is still in its own cache. Taking their batches by turns restores the order.

use std::io::{self, IsTerminal, Read};
use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};
use std::{mem, thread, vec};

use anyhow::{Context, Result, bail};
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};
use maybeset::KeyBatch;

use super::tally::Tally;
use super::{Batch, Input, Layout, Purpose, Reader, decode, source};

/// The batches that each thread has to fill, which bounds the memory.
const BATCHES: usize = 3;
/// The longest that [`Stream::next`] waits.
const TICK: Duration = Duration::from_millis(100);
/// Shorter runs show no progress bar.
const LONG_RUN: Duration = Duration::from_secs(1);

/// A batch, and whether more follow it.
type Filled = (Batch, Result<bool>);

/// The way to and from one reading thread.
struct Lane {
    filled: Receiver<Filled>,
    spent: Sender<Batch>,
}

/// The batches of all the inputs, in order.
pub struct Stream {
    /// The first has the current batch, or else the next one.
    lanes: [Lane; 2],
    current: Option<Batch>,
    more: Result<bool>,
    idle: Batch,
    tally: Tally,
    progress: ProgressBar,
    show_progress_at: Option<Instant>,
}

impl Stream {
    /// Starts to read, and to hash as `keys` does. `prints` says that lines will go to standard output.
    pub fn start(input: Input, keys: KeyBatch, purpose: Purpose, prints: bool) -> Result<Self> {
        if prints {
            input.check_apart_from_stdout()?;
        }
        let typed = input.files.iter().any(|path| source::is_stdin(path)) && io::stdin().is_terminal();
        let in_the_way = typed || (prints && io::stdout().is_terminal());
        let show_progress_at = (io::stderr().is_terminal() && !in_the_way).then(|| Instant::now() + LONG_RUN);
        let progress = hidden_progress(&input)?;
        let (empty, tally) = (Batch::new(keys, purpose, &input.layout), Tally::new(&input.layout, purpose));

        let ((to_first, first), (to_second, second)) = (mpsc::channel(), mpsc::channel());
        let paths = input.files.into_iter();
        _ = to_first.send(Box::new(Files { paths, layout: input.layout, open: None, progress: progress.clone() }));
        let lanes = [Lane::start(&empty, first, to_second)?, Lane::start(&empty, second, to_first)?];
        Ok(Self { lanes, current: None, more: Ok(true), idle: empty, tally, progress, show_progress_at })
    }

    /// The next batch, until the input ends. While the input is quiet, empty batches mark the time.
    pub fn next(&mut self) -> Result<Option<&Batch>> {
        if !mem::replace(&mut self.more, Ok(false))? {
            self.progress.finish_and_clear();
            return self.tally.check_end().map(|()| None);
        }
        if let Some(batch) = self.current.take() {
            _ = self.lanes[0].spent.send(batch);
            self.lanes.swap(0, 1);
        }
        if self.show_progress_at.take_if(|due| *due <= Instant::now()).is_some() {
            self.progress.set_draw_target(ProgressDrawTarget::stderr());
        }
        let (batch, more) = match self.lanes[0].filled.recv_timeout(TICK) {
            Ok((batch, more)) => (&*self.current.insert(batch), more),
            Err(RecvTimeoutError::Timeout) => (&self.idle, Ok(true)),
            Err(RecvTimeoutError::Disconnected) => bail!("reading stopped before the end of the input"),
        };
        self.more = more;
        self.tally.count(batch);
        Ok(Some(batch))
    }

    /// Whether there has been a record yet.
    pub fn has_records(&self) -> bool {
        self.tally.has_records
    }

    /// Whether there has been a key yet.
    pub fn has_keys(&self) -> bool {
        self.tally.has_keys
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        self.progress.finish_and_clear();
        self.tally.report();
    }
}

impl Lane {
    fn start(empty: &Batch, turn: Receiver<Box<Files>>, next_turn: Sender<Box<Files>>) -> Result<Self> {
        let ((send, filled), (spent, spare)) = (mpsc::channel(), mpsc::channel());
        (0..BATCHES).for_each(|_| _ = spent.send(empty.clone()));
        let work = move || {
            for (mut batch, mut files) in spare.iter().zip(turn) {
                let more = files.read(&mut batch);
                if let Ok(true) = more {
                    _ = next_turn.send(files);
                }
                let more = batch.split_lines().and(more);
                _ = send.send((batch, more));
            }
        };
        // Never joined: a command that ends early must not wait for a read that may never return.
        thread::Builder::new().spawn(work).context("cannot start a thread")?;
        Ok(Self { filled, spent })
    }
}

/// The inputs that are still to be read.
struct Files {
    paths: vec::IntoIter<PathBuf>,
    layout: Layout,
    open: Option<Reader<Box<dyn Read + Send>>>,
    progress: ProgressBar,
}

impl Files {
    /// Reads the next batch, and says whether more may follow.
    fn read(&mut self, batch: &mut Batch) -> Result<bool> {
        batch.reset();
        let mut reader = match self.open.take() {
            Some(reader) => reader,
            None => {
                let Some(path) = self.paths.next() else { return Ok(false) };
                let name = source::name(&path);
                let raw = source::open(&path).context(name.clone())?;
                let text = decode(self.progress.wrap_read(raw), self.layout.terminator()).context(name.clone())?;
                Reader::new(text, &name, &self.layout)
            }
        };
        self.open = reader.read(batch)?.then_some(reader);
        Ok(true)
    }
}

/// A bar over the bytes of the files, or a plain count where a pipe hides the total.
fn hidden_progress(input: &Input) -> Result<ProgressBar> {
    let size = |path: &PathBuf| path.metadata().ok().filter(|file| file.is_file()).map(|file| file.len());
    let total: Option<u64> = input.files.iter().map(size).sum();
    let template = match total {
        Some(_) => "{wide_bar} {bytes} of {total_bytes}, {eta} left",
        None => "{spinner} {bytes} read, {bytes_per_sec}",
    };
    let bar = ProgressBar::with_draw_target(total, ProgressDrawTarget::hidden());
    Ok(bar.with_style(ProgressStyle::with_template(template)?).with_finish(ProgressFinish::AndClear))
}

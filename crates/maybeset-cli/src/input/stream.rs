//! Reading and hashing on a second thread, while the first works on the filter.

use std::io::{self, IsTerminal};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};

use super::{Batch, Input, Reader, decode, source};

/// Batches that go back and forth between the threads, which bounds the memory.
const BATCHES: usize = 8;
/// The longest that [`Stream::next`] waits.
const TICK: Duration = Duration::from_millis(100);
/// Shorter runs show no progress bar.
const LONG_RUN: Duration = Duration::from_secs(1);

enum Message {
    Batch(Batch),
    End(Result<()>),
}

/// The batches of all the inputs, in order.
pub struct Stream {
    filled: Receiver<Message>,
    spent: Sender<Batch>,
    current: Option<Batch>,
    idle: Batch,
    progress: ProgressBar,
    show_progress_at: Option<Instant>,
}

impl Stream {
    /// Starts to read into copies of the `empty` batch. `prints` says that lines will go to standard output.
    pub fn start(input: Input, empty: Batch, prints: bool) -> Result<Self> {
        if prints {
            input.check_apart_from_stdout()?;
        }
        let typed = input.files.iter().any(|path| source::is_stdin(path)) && io::stdin().is_terminal();
        let in_the_way = typed || (prints && io::stdout().is_terminal());
        let show_progress_at = (io::stderr().is_terminal() && !in_the_way).then(|| Instant::now() + LONG_RUN);
        let progress = hidden_progress(&input)?;

        let ((send, filled), (spent, spare)) = (mpsc::channel(), mpsc::channel());
        (0..BATCHES).for_each(|_| _ = spent.send(empty.clone()));
        let counter = progress.clone();
        // Never joined: a command that ends early must not wait for a read that may never return.
        thread::Builder::new()
            .spawn(move || send.send(Message::End(read_all(&input, &counter, &spare, &send))).is_ok())?;
        Ok(Self { filled, spent, current: None, idle: empty, progress, show_progress_at })
    }

    /// The next batch, until the input ends. While the input is quiet, empty batches mark the time.
    pub fn next(&mut self) -> Result<Option<&Batch>> {
        if let Some(batch) = self.current.take() {
            _ = self.spent.send(batch);
        }
        if self.show_progress_at.take_if(|due| *due <= Instant::now()).is_some() {
            self.progress.set_draw_target(ProgressDrawTarget::stderr());
        }
        match self.filled.recv_timeout(TICK) {
            Ok(Message::Batch(batch)) => Ok(Some(self.current.insert(batch))),
            Ok(Message::End(outcome)) => {
                self.progress.finish_and_clear();
                outcome.map(|()| None)
            }
            Err(RecvTimeoutError::Timeout) => Ok(Some(&self.idle)),
            Err(RecvTimeoutError::Disconnected) => bail!("reading stopped before the end of the input"),
        }
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        self.progress.finish_and_clear();
    }
}

fn read_all(input: &Input, progress: &ProgressBar, spare: &Receiver<Batch>, filled: &Sender<Message>) -> Result<()> {
    for path in &input.files {
        let name = source::name(path);
        let text = source::open(path).and_then(|raw| decode(progress.wrap_read(raw))).context(name.clone())?;
        let mut reader = Reader::new(text, &name, &input.layout);
        loop {
            let mut batch = spare.recv()?;
            let more = reader.fill(&mut batch);
            _ = filled.send(Message::Batch(batch));
            if !more? {
                break;
            }
        }
    }
    Ok(())
}

/// A bar over the bytes of the files, or a plain count where a pipe hides the total.
fn hidden_progress(input: &Input) -> Result<ProgressBar> {
    let size = |path: &std::path::PathBuf| path.metadata().ok().filter(|file| file.is_file()).map(|file| file.len());
    let total: Option<u64> = input.files.iter().map(size).sum();
    let template = match total {
        Some(_) => "{wide_bar} {bytes} of {total_bytes}, {eta} left",
        None => "{spinner} {bytes} read, {bytes_per_sec}",
    };
    let bar = ProgressBar::with_draw_target(total, ProgressDrawTarget::hidden());
    Ok(bar.with_style(ProgressStyle::with_template(template)?).with_finish(ProgressFinish::AndClear))
}

//! Making sure that what was written to standard output has arrived.

use anyhow::Result;

/// Waits until a file has been synced, or a pipe's reader has taken every byte. If the reader goes first, that is
/// [`Closed`](super::Closed). Terminals and sockets have nothing to tell.
pub fn await_delivery() -> Result<()> {
    wait().map_err(super::failure)
}

/// Whether standard output is a pipe that still holds some of what was written.
pub fn is_unread() -> bool {
    #[cfg(unix)]
    if let Ok(stdout) = same_file::Handle::stdout() {
        let is_pipe = |file: std::fs::Metadata| std::os::unix::fs::FileTypeExt::is_fifo(&file.file_type());
        return stdout.as_file().metadata().is_ok_and(is_pipe)
            && rustix::io::ioctl_fionread(stdout.as_file()).is_ok_and(|bytes| bytes > 0);
    }
    false
}

fn wait() -> std::io::Result<()> {
    use std::io::ErrorKind::{InvalidInput, Unsupported};

    let stdout = same_file::Handle::stdout()?;
    let kind = stdout.as_file().metadata()?.file_type();
    #[cfg(unix)]
    if std::os::unix::fs::FileTypeExt::is_fifo(&kind) {
        return drain(stdout.as_file());
    }
    match kind.is_file().then(|| stdout.as_file().sync_data()) {
        // A file system that cannot sync decides for itself when to write.
        Some(Err(cause)) if ![InvalidInput, Unsupported].contains(&cause.kind()) => Err(cause),
        _ => Ok(()),
    }
}

#[cfg(unix)]
fn drain(pipe: &std::fs::File) -> std::io::Result<()> {
    use rustix::event::{PollFd, PollFlags, Timespec, poll};
    use rustix::io::{ioctl_fionread, retry_on_intr};

    // No event says that a pipe has become empty, so we look again at this interval.
    const INTERVAL: Timespec = Timespec { tv_sec: 0, tv_nsec: 2_000_000 };
    let mut abandoned = false;
    // A reader may take the last bytes and leave within one interval, so the bytes are counted after it has gone.
    while ioctl_fionread(pipe)? > 0 {
        if abandoned {
            return Err(std::io::ErrorKind::BrokenPipe.into());
        }
        // With no event asked for, only the loss of the last reader is reported.
        abandoned = retry_on_intr(|| poll(&mut [PollFd::new(pipe, PollFlags::empty())], Some(&INTERVAL)))? > 0;
    }
    Ok(())
}

//! Mapping a large filter, and noticing if someone rewrites its file meanwhile, as `cp` does.
#![allow(unsafe_code)]

use std::fs::File;
use std::io;
use std::path::Path;
use std::time::SystemTime;

use anyhow::{Result, ensure};
use maybeset::AnyFilter;

/// Tells whether a filter still is what was opened. One that was read into memory always is.
#[derive(Default)]
pub struct Watch(Option<Mapped>);

struct Mapped {
    /// Kept open, since a save gives the name to another file and does this one no harm.
    file: File,
    stamp: (u64, SystemTime),
    complaint: String,
}

impl Watch {
    /// Maps and verifies a filter.
    pub fn map(path: &Path) -> maybeset::Result<(AnyFilter, Self)> {
        let file = File::open(path)?;
        let complaint =
            format!("{}: it was overwritten while in use: replace a filter with mv, not cp", path.display());
        let watch = Mapped { stamp: stamp(&file)?, file, complaint };
        #[cfg(unix)]
        exit_on_bus_error(format!("maybeset: {}\n", watch.complaint))?;
        // SAFETY: nothing can bar other programs from the file. But any bytes are a valid table, no
        // answer is used before `check` has passed, and touching a page that was cut off ends the run.
        Ok((unsafe { AnyFilter::map(path) }?, Self(Some(watch))))
    }

    /// Fails if the file has been written to. Writes change its time before its bytes, so whatever
    /// was read before a check that passes was right.
    pub fn check(&self) -> Result<()> {
        if let Some(mapped) = &self.0 {
            ensure!(stamp(&mapped.file)? == mapped.stamp, "{}", mapped.complaint);
        }
        Ok(())
    }
}

fn stamp(file: &File) -> io::Result<(u64, SystemTime)> {
    file.metadata().and_then(|file| Ok((file.len(), file.modified()?)))
}

/// Touching a mapped page beyond the end of its file raises `SIGBUS`.
#[cfg(unix)]
fn exit_on_bus_error(message: String) -> io::Result<()> {
    use signal_hook::low_level::{exit, register};
    use std::sync::Mutex;

    // A handler never returns, so only the latest file's may stay.
    static HANDLER: Mutex<Option<signal_hook::SigId>> = Mutex::new(None);
    let stderr = io::stderr();
    let complain = move || {
        _ = rustix::io::write(&stderr, message.as_bytes());
        exit(2)
    };
    // SAFETY: the handler only calls `write` and `_exit`, which are async-signal-safe.
    let handler = unsafe { register(signal_hook::consts::SIGBUS, complain) }?;
    HANDLER.lock().ok().and_then(|mut held| held.replace(handler)).map(signal_hook::low_level::unregister);
    Ok(())
}

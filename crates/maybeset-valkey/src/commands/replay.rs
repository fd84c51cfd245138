//! The commands that only a primary or an append-only file sends.

use std::time::Duration;

use crate::clock;
use crate::error::{Error, NOT_FOUND, Result};
use crate::server::{Arg, Context, Role};
use crate::value::{Family, Notes};

/// Applies a command, unless a client has sent it, and passes it on.
fn replay(context: &mut Context, apply: impl FnOnce(&mut Context) -> Result<()>) -> Result<()> {
    if context.role() != Role::Replays {
        return Err(Error::of("ERR this command is only for replicas and append-only files"));
    }
    apply(context)?;
    context.replicate_verbatim();
    context.reply_status(c"OK");
    Ok(())
}

fn time(arg: &Arg) -> Result<Duration> {
    arg.parse().map(Duration::from_nanos).ok_or(Error::of("ERR the time must be in nanoseconds"))
}

pub fn publish(context: &mut Context, args: &[Arg]) -> Result<()> {
    replay(context, |_| time(&args[0]).map(clock::follow))
}

pub fn advance(context: &mut Context, args: &[Arg]) -> Result<()> {
    replay(context, |context| {
        context.write(&args[0], Family::Bloom.data_type()).value()?.ok_or(NOT_FOUND)?.advance(time(&args[1])?)
    })
}

pub fn notes(context: &mut Context, args: &[Arg]) -> Result<()> {
    replay(context, |context| {
        let notes = Notes::decode(args[1].bytes())?;
        context.write(&args[0], notes.family.data_type()).value()?.ok_or(NOT_FOUND)?.notes = notes;
        Ok(())
    })
}

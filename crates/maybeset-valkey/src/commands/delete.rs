//! Deleting from a cuckoo filter, and giving back the room.

use crate::error::{Error, Result};
use crate::server::{Arg, Context};
use crate::value::Family;

pub fn one(context: &mut Context, args: &[Arg]) -> Result<()> {
    let found = match context.write(&args[0], Family::Cuckoo.data_type()).value() {
        Ok(Some(value)) => value.delete(&args[1])?,
        _ => return Err(Error::of("Not found")),
    };
    if found {
        context.replicate_verbatim();
        context.announce(&args[0], c"cf.del");
    }
    context.reply_bool(found);
    Ok(())
}

pub fn compact(context: &mut Context, args: &[Arg]) -> Result<()> {
    let (role, missing) = (context.role(), Error::of("Cuckoo filter was not found"));
    context.write(&args[0], Family::Cuckoo.data_type()).value()?.ok_or(missing)?.compact(role)?;
    context.replicate_verbatim();
    context.announce(&args[0], c"cf.compact");
    context.reply_status(c"OK");
    Ok(())
}

//! A filter's file, out and in. An iterator is the offset of a chunk's end.

use crate::error::{Error, NOT_FOUND, Result};
use crate::server::{Arg, Context};
use crate::value::{Family, Value};

fn iterator(arg: &Arg) -> Result<u64> {
    arg.parse().ok_or(Error::of("ERR the iterator must be a whole number, 0 or more"))
}

pub fn scan(context: &mut Context, args: &[Arg], family: Family) -> Result<()> {
    let offset = iterator(&args[1])?;
    let chunk = context.read(&args[0], family.data_type()).value()?.ok_or(NOT_FOUND)?.chunk(offset)?;
    context.reply_array(2);
    context.reply_integer(if chunk.is_empty() { 0 } else { offset + chunk.len() as u64 });
    context.reply_bytes(&chunk);
    Ok(())
}

pub fn load(context: &mut Context, args: &[Arg], family: Family) -> Result<()> {
    let (end, chunk, role) = (iterator(&args[1])?, args[2].bytes(), context.role());
    if chunk.is_empty() {
        return Err(Error::of("ERR the chunk is empty"));
    }
    let mut key = context.write(&args[0], family.data_type());
    match key.value()? {
        Some(value) => value.load_chunk(end, chunk, role)?,
        None => key.create(Value::from_chunk(family, end, chunk, role)?),
    }
    drop(key);
    context.replicate_verbatim();
    context.announce(&args[0], family.loadchunk());
    context.reply_status(c"OK");
    Ok(())
}

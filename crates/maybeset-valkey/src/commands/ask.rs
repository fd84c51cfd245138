//! Asking about items. As in RedisBloom, a key of another type has none.

use crate::error::Result;
use crate::server::{Arg, Context};
use crate::value::Family;

fn answers(context: &mut Context, args: &[Arg], family: Family) -> Result<Vec<bool>> {
    match context.read(&args[0], family.data_type()).value() {
        Ok(Some(value)) => value.contains(&args[1..]),
        _ => Ok(vec![false; args.len() - 1]),
    }
}

pub fn one(context: &mut Context, args: &[Arg], family: Family) -> Result<()> {
    let answers = answers(context, args, family)?;
    context.reply_bool(answers[0]);
    Ok(())
}

pub fn several(context: &mut Context, args: &[Arg], family: Family) -> Result<()> {
    let answers = answers(context, args, family)?;
    context.reply_array(answers.len());
    answers.into_iter().for_each(|answer| context.reply_bool(answer));
    Ok(())
}

pub fn count(context: &mut Context, args: &[Arg]) -> Result<()> {
    let copies = match context.read(&args[0], Family::Cuckoo.data_type()).value() {
        Ok(Some(value)) => value.count(&args[1])?,
        _ => 0,
    };
    context.reply_integer(copies);
    Ok(())
}

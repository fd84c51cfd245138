//! A filter's counts, size and settings. None of these reads its table.

use std::ffi::CStr;

use maybeset::{AnyFilter, Plan};

use crate::error::{ARITY, Error, NOT_FOUND, Result};
use crate::server::{Arg, Context, Stored};
use crate::value::{Family, Notes};

struct Facts {
    notes: Notes,
    items: u64,
    bytes: u64,
    tables: u64,
    plan: Option<Plan>,
    /// What only `DEBUG` shows.
    description: String,
}

fn facts(context: &mut Context, name: &Arg, family: Family) -> Result<Facts> {
    let mut key = context.read(name, family.data_type());
    let value = key.value()?.ok_or(NOT_FOUND)?;
    let (notes, items, bytes) = (value.notes, value.len()?, value.memory() as u64);
    value.inspect(|filter| {
        let (plan, has_grown) = (filter.plan(), matches!(filter, AnyFilter::Scalable(filter) if filter.has_grown()));
        let mut description =
            format!("kind:{} keys:{} bytes:{}", filter.kind(), filter.encoding(), filter.memory_bytes());
        description.extend(plan.map(|plan| format!(" capacity:{} ratio:{}", plan.capacity(), plan.rate())));
        description
            .extend(plan.and_then(|plan| plan.window()).map(|window| format!(" window:{}", window.as_secs_f64())));
        Ok(Facts { notes, items, bytes, tables: 1 + u64::from(has_grown), plan, description })
    })
}

fn reply_fields(context: &Context, fields: &[(&CStr, Option<u64>)]) {
    context.reply_map(fields.len());
    for &(name, number) in fields {
        context.reply_status(name);
        number.map_or_else(|| context.reply_null(), |number| context.reply_integer(number));
    }
}

pub fn bf_card(context: &mut Context, args: &[Arg]) -> Result<()> {
    let items = context.read(&args[0], Family::Bloom.data_type()).value()?.map_or(Ok(0), |value| value.len())?;
    context.reply_integer(items);
    Ok(())
}

pub fn bf_info(context: &mut Context, args: &[Arg]) -> Result<()> {
    if args.len() > 2 {
        return Err(ARITY);
    }
    let Facts { notes, items, bytes, tables, plan, .. } = facts(context, &args[0], Family::Bloom)?;
    let fields = [
        (c"Capacity", Some(plan.map_or(0, |plan| plan.capacity()).max(items))),
        (c"Size", Some(bytes)),
        (c"Number of filters", Some(tables)),
        (c"Number of items inserted", Some(items)),
        (c"Expansion rate", (notes.expansion > 0).then_some(notes.expansion.into())),
    ];
    let Some(wanted) = args.get(1) else {
        reply_fields(context, &fields);
        return Ok(());
    };
    let index = ["CAPACITY", "SIZE", "FILTERS", "ITEMS", "EXPANSION"].iter().position(|word| wanted.is(word));
    let field = fields[index.ok_or(Error::of("Invalid information value"))?];
    if context.speaks_resp3() {
        reply_fields(context, &[field]);
    } else {
        context.reply_array(1);
        field.1.map_or_else(|| context.reply_null(), |number| context.reply_integer(number));
    }
    Ok(())
}

pub fn cf_info(context: &mut Context, args: &[Arg]) -> Result<()> {
    let Facts { notes, items, bytes, tables, plan, .. } = facts(context, &args[0], Family::Cuckoo)?;
    let fields = [
        (c"Size", bytes),
        (c"Number of buckets", plan.and_then(|plan| plan.buckets()).unwrap_or(0)),
        (c"Number of filters", tables),
        (c"Number of items inserted", items),
        (c"Number of items deleted", notes.deleted),
        (c"Bucket size", notes.bucket_size.into()),
        (c"Expansion rate", notes.expansion.into()),
        (c"Max iterations", notes.max_iterations.into()),
    ];
    reply_fields(context, &fields.map(|(name, number)| (name, Some(number))));
    Ok(())
}

pub fn bf_debug(context: &mut Context, args: &[Arg]) -> Result<()> {
    let Facts { items, description, .. } = facts(context, &args[0], Family::Bloom)?;
    context.reply_array(2);
    context.reply_bytes(format!("size:{items}").as_bytes());
    context.reply_bytes(description.as_bytes());
    Ok(())
}

pub fn cf_debug(context: &mut Context, args: &[Arg]) -> Result<()> {
    let Facts { items, notes, description, .. } = facts(context, &args[0], Family::Cuckoo)?;
    context.reply_bytes(format!("items:{items} deletes:{} {description}", notes.deleted).as_bytes());
    Ok(())
}

//! Making filters and adding items.
//!
//! Replicas are sent what happened, and not what was asked: a `RESERVE` with every setting, the filter's time,
//! and only the items that were accepted.

use std::slice;

use super::options::{self, Insert};
use crate::clock;
use crate::error::{EXISTS, NOT_FOUND, Result};
use crate::server::{Arg, Context, Part};
use crate::value::{Added, Adding, Family, Recipe};

fn publish_creation(context: &mut Context, name: &Arg, recipe: &Recipe) {
    let (command, arguments) = (recipe.notes.family.reserve(), recipe.arguments());
    let key = Part::Given(slice::from_ref(name));
    context.replicate(command, &[key].into_iter().chain(arguments.split(' ').map(Part::Text)).collect::<Vec<_>>());
}

pub fn reserve(context: &mut Context, name: &Arg, recipe: Recipe) -> Result<()> {
    let (role, family) = (context.role(), recipe.notes.family);
    let mut key = context.write(name, family.data_type());
    if key.value()?.is_some() {
        return Err(EXISTS);
    }
    key.create(recipe.build(role)?);
    drop(key);
    publish_creation(context, name, &recipe);
    context.announce(name, family.reserve());
    context.reply_status(c"OK");
    Ok(())
}

/// Adds the items, to a new filter if need be, and tells everyone but the client.
fn add(context: &mut Context, name: &Arg, insert: &Insert<'_>, adding: Adding) -> Result<Added> {
    let (&Insert { recipe, may_create, items }, role) = (insert, context.role());
    let family = recipe.notes.family;
    let mut key = context.write(name, family.data_type());
    let (added, is_new) = match key.value()? {
        Some(value) => (value.add(items, adding, role)?, false),
        None if !may_create => return Err(NOT_FOUND),
        None => {
            let mut value = recipe.build(role)?;
            let added = value.add(items, adding, role)?;
            if !added.has_changed {
                return Ok(added);
            }
            key.create(value);
            (added, true)
        }
    };
    drop(key);

    let key = || Part::Given(slice::from_ref(name));
    if is_new {
        publish_creation(context, name, &recipe);
    }
    if let Some(time) = added.advanced_to {
        context.replicate(clock::ADVANCE, &[key(), Part::Text(&time.as_nanos().to_string())]);
    }
    // A replica must store what we did, even where it seems present there, or a later delete would take out another item.
    let skips = family == Family::Cuckoo && adding == Adding::IfNew;
    if added.has_changed && added.refusal.is_none() && !skips {
        context.replicate_verbatim();
    } else if added.has_changed {
        let stored = items.iter().zip(&added.answers).filter(|&(_, &is_added)| is_added || !skips);
        let stored = stored.map(|(item, _)| Part::Given(slice::from_ref(item)));
        let parts = Vec::from_iter([key(), Part::Text("ITEMS")].into_iter().chain(stored));
        context.replicate(family.pick(c"bf.insert", c"cf.insert"), &parts);
    }
    if is_new {
        context.announce(name, family.reserve());
    }
    if added.has_changed {
        context.announce(name, family.pick(c"bf.add", c"cf.add"));
    }
    Ok(added)
}

pub fn one(context: &mut Context, args: &[Arg], family: Family, adding: Adding) -> Result<()> {
    let added = add(context, &args[0], &options::plain(family, &args[1..]), adding)?;
    added.refusal.map_or(Ok(()), Err)?;
    context.reply_bool(added.answers[0]);
    Ok(())
}

/// The reply ends with an error at the first item that is refused, except that a full cuckoo filter answers for all.
pub fn several(context: &mut Context, name: &Arg, insert: Insert<'_>, adding: Adding) -> Result<()> {
    let Added { answers, refusal, is_full, .. } = add(context, name, &insert, adding)?;
    let family = insert.recipe.notes.family;
    let is_numeric = family == Family::Cuckoo && adding == Adding::IfNew;
    let refusal = refusal.filter(|_| !(is_full && family == Family::Cuckoo));
    let mut rest = vec![false; if refusal.is_some() { 0 } else { insert.items.len() - answers.len() }];
    if is_numeric && !rest.is_empty() {
        let mut key = context.write(name, family.data_type());
        rest = key.value()?.ok_or(NOT_FOUND)?.contains(&insert.items[answers.len()..])?;
    }

    context.reply_array(answers.len() + rest.len() + usize::from(refusal.is_some()));
    if is_numeric {
        answers.into_iter().for_each(|answer| context.reply_integer(answer));
    } else {
        answers.into_iter().for_each(|answer| context.reply_bool(answer));
    }
    rest.into_iter().for_each(|is_present| context.reply_integer(if is_present { 0 } else { -1 }));
    refusal.iter().for_each(|refusal| context.reply_error(refusal));
    Ok(())
}

//! The commands: their arguments, their replies, and what replicas are told.

mod add;
mod ask;
mod delete;
mod dump;
mod info;
mod options;
mod replay;

use std::ffi::CStr;

use crate::clock;
use crate::error::Result;
use crate::server::Access::{Adds, Keyless, Reads, Removes};
use crate::server::{Command, Loader};
use crate::value::Adding::{Always, IfNew};
use crate::value::Family::{Bloom, Cuckoo};
use crate::value::NOTES;

const FAST: bool = true;
const SLOW: bool = false;

#[rustfmt::skip]
pub fn register(loader: &Loader) -> Result<()> {
    let command = |name: &'static CStr, arity, access, is_fast, summary| {
        let category = match name.to_bytes() {
            [b'b', ..] => Some(c"bloom"),
            [b'c', ..] => Some(c"cuckoo"),
            _ => None,
        };
        Command { name, arity, access, is_fast, category, summary }
    };

    loader.add_command(command(c"bf.reserve", -4, Adds, FAST, c"Makes a Bloom filter"),
        |context, args| add::reserve(context, &args[0], options::bf_reserve(&args[1..])?))?;
    loader.add_command(command(c"bf.add", 3, Adds, FAST, c"Adds an item, and says whether it was new"),
        |context, args| add::one(context, args, Bloom, IfNew))?;
    loader.add_command(command(c"bf.madd", -3, Adds, FAST, c"Adds items, and says which were new"),
        |context, args| add::several(context, &args[0], options::plain(Bloom, &args[1..]), IfNew))?;
    loader.add_command(command(c"bf.insert", -4, Adds, FAST, c"Adds items, with settings for a new filter"),
        |context, args| add::several(context, &args[0], options::bf_insert(&args[1..])?, IfNew))?;
    loader.add_command(command(c"bf.exists", 3, Reads, FAST, c"Says whether an item may be present"),
        |context, args| ask::one(context, args, Bloom))?;
    loader.add_command(command(c"bf.mexists", -3, Reads, FAST, c"Says which items may be present"),
        |context, args| ask::several(context, args, Bloom))?;
    loader.add_command(command(c"bf.card", 2, Reads, FAST, c"Counts the items"), info::bf_card)?;
    loader.add_command(command(c"bf.info", -2, Reads, FAST, c"Gives a filter's size and settings"), info::bf_info)?;
    loader.add_command(command(c"bf.debug", 2, Reads, FAST, c"Describes a filter"), info::bf_debug)?;
    loader.add_command(command(c"bf.scandump", 3, Reads, SLOW, c"Gives the next chunk of a filter's file"),
        |context, args| dump::scan(context, args, Bloom))?;
    loader.add_command(command(Bloom.loadchunk(), 4, Adds, SLOW, c"Takes the next chunk of a filter's file"),
        |context, args| dump::load(context, args, Bloom))?;

    loader.add_command(command(c"cf.reserve", -3, Adds, FAST, c"Makes a cuckoo filter"),
        |context, args| add::reserve(context, &args[0], options::cf_reserve(&args[1..])?))?;
    loader.add_command(command(c"cf.add", 3, Adds, FAST, c"Adds a copy of an item"),
        |context, args| add::one(context, args, Cuckoo, Always))?;
    loader.add_command(command(c"cf.addnx", 3, Adds, FAST, c"Adds an item unless it seems present"),
        |context, args| add::one(context, args, Cuckoo, IfNew))?;
    loader.add_command(command(c"cf.insert", -4, Adds, FAST, c"Adds a copy of each item"),
        |context, args| add::several(context, &args[0], options::cf_insert(&args[1..])?, Always))?;
    loader.add_command(command(c"cf.insertnx", -4, Adds, FAST, c"Adds the items that do not seem present"),
        |context, args| add::several(context, &args[0], options::cf_insert(&args[1..])?, IfNew))?;
    loader.add_command(command(c"cf.exists", 3, Reads, FAST, c"Says whether an item may be present"),
        |context, args| ask::one(context, args, Cuckoo))?;
    loader.add_command(command(c"cf.mexists", -3, Reads, FAST, c"Says which items may be present"),
        |context, args| ask::several(context, args, Cuckoo))?;
    loader.add_command(command(c"cf.count", 3, Reads, FAST, c"Gives a bound on an item's copies"), ask::count)?;
    loader.add_command(command(c"cf.del", 3, Removes, FAST, c"Deletes a copy of an item"), delete::one)?;
    loader.add_command(command(c"cf.compact", 2, Removes, SLOW, c"Shrinks a filter's table"), delete::compact)?;
    loader.add_command(command(c"cf.info", 2, Reads, FAST, c"Gives a filter's size and settings"), info::cf_info)?;
    loader.add_command(command(c"cf.debug", 2, Reads, FAST, c"Describes a filter"), info::cf_debug)?;
    loader.add_command(command(c"cf.scandump", 3, Reads, SLOW, c"Gives the next chunk of a filter's file"),
        |context, args| dump::scan(context, args, Cuckoo))?;
    loader.add_command(command(Cuckoo.loadchunk(), 4, Adds, SLOW, c"Takes the next chunk of a filter's file"),
        |context, args| dump::load(context, args, Cuckoo))?;

    let internal = c"For replicas and append-only files";
    loader.add_command(command(clock::PUBLISH, 2, Keyless, FAST, internal), replay::publish)?;
    loader.add_command(command(clock::ADVANCE, 3, Removes, FAST, internal), replay::advance)?;
    loader.add_command(command(NOTES, 3, Removes, FAST, internal), replay::notes)
}

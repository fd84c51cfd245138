//! The arguments that describe a new filter. Each command words its errors as RedisBloom's does.

use std::ops::RangeInclusive;

use crate::error::{ARITY, Error, Result, UNKNOWN_ARGUMENT};
use crate::server::Arg;
use crate::settings::MOST_CAPACITY;
use crate::value::{Family, Recipe};

const EXPANSIONS: RangeInclusive<i64> = 0..=32768;
const BAD_CAPACITY: Error = Error::of("Bad capacity");

/// Items to add, and what to do if their key is missing.
pub struct Insert<'a> {
    pub recipe: Recipe,
    pub may_create: bool,
    pub items: &'a [Arg],
}

/// A whole number, which is `malformed` or else may be `outside` its range.
fn integer<T: TryFrom<i64>>(arg: &Arg, range: RangeInclusive<i64>, malformed: Error, outside: Error) -> Result<T> {
    let number = arg.parse().ok_or(malformed)?;
    range.contains(&number).then(|| number.try_into().ok()).flatten().ok_or(outside)
}

fn rate(arg: &Arg) -> Result<f64> {
    let rate = arg.parse().filter(|rate: &f64| !rate.is_nan()).ok_or(Error::of("ERR bad error rate"))?;
    let outside = Error::of("ERR error rate must be in the range (0.000000, 1.000000)");
    if rate > 0.0 && rate < 1.0 { Ok(rate) } else { Err(outside) }
}

fn window(arg: Option<&Arg>) -> Result<Option<u64>> {
    let seconds = arg.and_then(Arg::parse).filter(|&seconds| seconds > 0);
    seconds.map(Some).ok_or(Error::of("ERR WINDOW needs a whole number of seconds, 1 or more"))
}

pub fn plain(family: Family, items: &[Arg]) -> Insert<'_> {
    Insert { recipe: Recipe::new(family), may_create: true, items }
}

/// `error capacity [EXPANSION x] [NONSCALING] [WINDOW seconds]`
pub fn bf_reserve(args: &[Arg]) -> Result<Recipe> {
    let [error, capacity, options @ ..] = args else { return Err(ARITY) };
    let (rate, outside) = (rate(error)?, Error::of("ERR capacity must be in the range [1, 1073741824]"));
    let capacity = integer(capacity, 1..=MOST_CAPACITY, Error::of("ERR bad capacity"), outside)?;
    let mut recipe = Recipe { rate, capacity, ..Recipe::new(Family::Bloom) };
    let (mut options, mut expansion, mut nonscaling) = (options.iter(), None, false);
    while let Some(option) = options.next() {
        if option.is("NONSCALING") {
            nonscaling = true;
        } else if option.is("EXPANSION") {
            let given = options.next().ok_or(Error::of("ERR no expansion"))?;
            let outside = Error::of("ERR expansion must be in the range [0, 32768]");
            expansion = Some(integer(given, EXPANSIONS, Error::of("ERR bad expansion"), outside)?);
        } else if option.is("WINDOW") {
            recipe.window_seconds = window(options.next())?;
        } else {
            return Err(UNKNOWN_ARGUMENT);
        }
    }
    recipe.notes.expansion = match expansion {
        Some(1..) if nonscaling => return Err(Error::of("Nonscaling filters cannot expand")),
        _ if nonscaling => 0,
        _ => expansion.unwrap_or(recipe.notes.expansion),
    };
    Ok(recipe)
}

/// `capacity [BUCKETSIZE b] [MAXITERATIONS i] [EXPANSION x] [ERROR e]`
pub fn cf_reserve(args: &[Arg]) -> Result<Recipe> {
    fn setting<T: TryFrom<i64>>(name: &str, given: &Arg, range: RangeInclusive<i64>) -> Result<T> {
        let outside = format!("{name}: value must be in the range [{}, {}]", range.start(), range.end());
        integer(given, range, format!("Couldn't parse {name}").into(), outside.into())
    }

    let [capacity, options @ ..] = args else { return Err(ARITY) };
    let (options, []) = options.as_chunks() else { return Err(ARITY) };
    let mut recipe = Recipe::new(Family::Cuckoo);
    for [option, given] in options {
        if option.is("BUCKETSIZE") {
            recipe.notes.bucket_size = setting("BUCKETSIZE", given, 1..=255)?;
        } else if option.is("MAXITERATIONS") {
            recipe.notes.max_iterations = setting("MAXITERATIONS", given, 1..=65535)?;
        } else if option.is("EXPANSION") {
            recipe.notes.expansion = setting("EXPANSION", given, EXPANSIONS)?;
        } else if option.is("ERROR") {
            recipe.rate = rate(given)?;
        } else {
            return Err(UNKNOWN_ARGUMENT);
        }
    }
    let outside = Error::of("Capacity must be in the range [2 * BUCKETSIZE, 1073741824]");
    recipe.capacity =
        integer(capacity, 2 * i64::from(recipe.notes.bucket_size)..=MOST_CAPACITY, BAD_CAPACITY, outside)?;
    Ok(recipe)
}

/// Reads up to `ITEMS`. Other words go to `option`, with a way to take the next one.
fn insert<'a>(
    family: Family,
    args: &'a [Arg],
    mut option: impl FnMut(&mut Recipe, &Arg, &mut dyn FnMut() -> Result<&'a Arg>) -> Result<()>,
) -> Result<Insert<'a>> {
    let (mut insert, mut words) = (plain(family, &[]), args.iter());
    loop {
        match words.next().ok_or(ARITY)? {
            word if word.is("ITEMS") && words.len() == 0 => return Err(ARITY),
            word if word.is("ITEMS") => return Ok(Insert { items: words.as_slice(), ..insert }),
            word if word.is("NOCREATE") => insert.may_create = false,
            word => option(&mut insert.recipe, word, &mut || words.next().ok_or(ARITY))?,
        }
    }
}

/// `[CAPACITY c] [ERROR e] [EXPANSION x] [NOCREATE] [NONSCALING] [WINDOW seconds] ITEMS item...`
pub fn bf_insert(args: &[Arg]) -> Result<Insert<'_>> {
    const BAD_EXPANSION: Error = Error::of("Bad expansion");
    let mut nonscaling = false;
    let mut insert = insert(Family::Bloom, args, |recipe, option, next| {
        if option.is("CAPACITY") {
            recipe.capacity = integer(next()?, 1..=MOST_CAPACITY, BAD_CAPACITY, BAD_CAPACITY)?;
        } else if option.is("ERROR") {
            recipe.rate = rate(next()?).or(Err(Error::of("Bad error rate")))?;
        } else if option.is("EXPANSION") {
            recipe.notes.expansion = integer(next()?, EXPANSIONS, BAD_EXPANSION, BAD_EXPANSION)?;
        } else if option.is("WINDOW") {
            recipe.window_seconds = window(Some(next()?))?;
        } else if option.is("NONSCALING") {
            nonscaling = true;
        } else {
            return Err(UNKNOWN_ARGUMENT);
        }
        Ok(())
    })?;
    insert.recipe.notes.expansion *= u16::from(!nonscaling);
    Ok(insert)
}

/// `[CAPACITY c] [NOCREATE] ITEMS item...`
pub fn cf_insert(args: &[Arg]) -> Result<Insert<'_>> {
    insert(Family::Cuckoo, args, |recipe, option, next| {
        if !option.is("CAPACITY") {
            return Err(UNKNOWN_ARGUMENT);
        }
        let outside = Error::of("Capacity must be in the range [cf-bucket-size * 2, 1073741824]");
        recipe.capacity = integer(next()?, 4..=MOST_CAPACITY, BAD_CAPACITY, outside)?;
        Ok(())
    })
}

//! The command line's readers of numbers, compressed files, lines, fields and tables.
#![no_main]

use std::io::Read;
use std::sync::LazyLock;

use maybeset::{Encoding, FieldTypes};
use maybeset_cli::input::{Layout, Purpose, decode};
use maybeset_cli::numbers::{parse_count, parse_duration, parse_rate, parse_size};
use maybeset_fuzz::text::{layout, read};

/// Each with whether its keys are independent of how the text arrives. A table's delimiter, a header that is found
/// by its width, and the width of a table with no header are settled from the rows that have come.
const PLACES: [(&str, bool); 21] = [
    ("", true),
    ("-z", true),
    ("--field 1", true),
    ("--field 3", true),
    ("--field 2-", true),
    ("--field 2 -z", true),
    ("--json k", true),
    ("--column k --delimiter ,", true),
    ("--column k --delimiter , --header=2", true),
    ("--column 2 --delimiter , --quotes", true),
    ("--column 1 --delimiter tab --no-quotes", true),
    ("--field 2 --field 1", true),
    ("--json k --json a.b", true),
    ("--column k --column 1 --delimiter ,", true),
    ("--column 3 --column 1 --delimiter , --quotes", true),
    ("--column k --column a", false),
    ("--column k", false),
    ("--column 1", false),
    ("--column 2", false),
    ("--column 2 --header", false),
    ("--column 1 --header=3", false),
];
const EXTRAS: [&str; 3] = ["--comment #", "--skip-bad", r"--match =(\d*)|k"];
const PURPOSES: [Purpose; 4] = [Purpose::Ask, Purpose::AskAndShow, Purpose::Store, Purpose::Dedup { empty_line: 0 }];

/// Every place with every choice of extras, where they go together. Parsing options takes longer than reading an input.
static LAYOUTS: LazyLock<[Option<(Layout, bool)>; PLACES.len() << EXTRAS.len()]> = LazyLock::new(|| {
    std::array::from_fn(|index| {
        let ((place, is_steady), chosen) = (PLACES[index % PLACES.len()], index / PLACES.len());
        let extras = EXTRAS.iter().enumerate().filter(|(bit, _)| chosen >> bit & 1 == 1);
        Some((layout(&extras.fold(place.to_owned(), |all, (_, extra)| all + " " + extra))?, is_steady))
    })
});

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let &[options, usage, types, ref bytes @ ..] = data else { return };
    let [options, usage, types] = [options, usage, types].map(usize::from);
    if let Ok(text) = str::from_utf8(bytes) {
        _ = (parse_count(text), parse_size(text), parse_rate(text), parse_duration(text));
        assert!(Encoding::from_name(text).is_none_or(|named| Encoding::from_name(&named.to_string()) == Some(named)));
    }
    let Some((layout, is_steady)) = &LAYOUTS[options % LAYOUTS.len()] else { return };
    let mut text = Vec::new();
    if !decode(bytes, layout.terminator()).is_ok_and(|decoded| decoded.take(1 << 16).read_to_end(&mut text).is_ok()) {
        return;
    }
    let fields = [types & 15, types >> 4].map(|index| Encoding::NAMED[index % Encoding::NAMED.len()]);
    let several = FieldTypes::new(&fields).map(Encoding::Fields);
    let (Some(encoding), Ok(())) = (if layout.places() == 1 { Some(fields[0]) } else { several }, layout.check())
    else {
        return;
    };
    let purpose = PURPOSES[usage & 3];
    let [whole, in_pieces] = [1 << 16, (usage >> 4) + 1].map(|piece| read(&text, piece, layout, encoding, purpose));
    // UTF-16 that starts with an empty line shows its NUL only in the next line, which may not have come yet.
    if *is_steady && !text.windows(4).any(|bytes| bytes == b"\xFF\xFE\n\0") {
        assert_eq!(whole, in_pieces);
    }
});

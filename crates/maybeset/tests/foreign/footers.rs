//! Parquet footers that are valid but unusual, written field by field.

use maybeset::{AnyFilter, AnyKey, Error, Kind, Load};

use crate::{assert_error, empty, positives};

/// A value in Thrift's compact protocol: its type and its bytes.
type Thrift = (u8, Vec<u8>);

fn number(tag: u8, value: u64) -> Thrift {
    let zigzag = 2 * value;
    let groups = (0..).map(|group| zigzag >> (7 * group)).take((zigzag | 1).ilog2() as usize / 7 + 1);
    (tag, groups.map(|rest| (rest & 127) as u8 | if rest > 127 { 128 } else { 0 }).collect())
}

fn int(value: u64) -> Thrift {
    number(5, value)
}

fn long(value: u64) -> Thrift {
    number(6, value)
}

fn text(text: &str) -> Thrift {
    (8, [&[text.len() as u8], text.as_bytes()].concat())
}

fn list(items: Vec<Thrift>) -> Thrift {
    (9, [(items.len() as u8) << 4 | 12].into_iter().chain(items.into_iter().flat_map(|item| item.1)).collect())
}

fn record(fields: Vec<(u8, Thrift)>) -> Thrift {
    (12, fields.into_iter().flat_map(|(id, (tag, bytes))| [vec![tag, 2 * id], bytes].concat()).chain([0]).collect())
}

/// Opens `user.name` in a file whose one filter holds "ann". Each of `chunks` is a row group's metadata for it.
fn open(chunks: Vec<Vec<(u8, Thrift)>>) -> Result<AnyFilter, Error> {
    open_typed(vec![(1, int(6))], &[b"ann"], chunks)
}

/// The same for a column of any type, whose filter holds these stored values.
fn open_typed(kind: Vec<(u8, Thrift)>, values: &[&[u8]], chunks: Vec<Vec<(u8, Thrift)>>) -> Result<AnyFilter, Error> {
    open_noted(kind, values, chunks, ["writer", "test"])
}

/// The same for a file with this key and value in its metadata.
fn open_noted(
    kind: Vec<(u8, Thrift)>,
    values: &[&[u8]],
    chunks: Vec<Vec<(u8, Thrift)>>,
    [key, value]: [&str; 2],
) -> Result<AnyFilter, Error> {
    let notes = list(vec![record(vec![(1, text(key)), (2, text(value))])]);
    let group = |name, children| record(vec![(4, text(name)), (5, int(children))]);
    let leaf = |name| record([kind.clone(), vec![(4, text(name))]].concat());
    let schema = vec![group("root", 3), group("empty", 0), group("user", 1), leaf("name"), leaf("name")];
    let row_group = |metadata| {
        let chunks = [metadata, Vec::new()].map(|metadata| record(vec![(3, record(metadata))]));
        record(vec![(1, list(chunks.into())), (3, long(5))])
    };
    let (_, footer) =
        record(vec![(2, list(schema)), (4, list(chunks.into_iter().map(row_group).collect())), (5, notes)]);
    let mut filter = empty(Kind::Parquet, 100, 0.01);
    values.iter().try_for_each(|value| filter.insert(AnyKey::Bytes(value)))?;
    let bytes = [b"PAR1", &filter.to_bytes()?[..], &footer, &(footer.len() as u32).to_le_bytes(), b"PAR1"].concat();
    let file = tempfile::NamedTempFile::new()?;
    std::fs::write(&file, bytes)?;
    Load::new().open_column(&file, "user.name")
}

fn found(chunks: Vec<Vec<(u8, Thrift)>>) -> Vec<&'static str> {
    positives(&open(chunks).unwrap(), &["ann", "bob"])
}

fn filtered() -> Vec<(u8, Thrift)> {
    vec![(14, long(4))]
}

#[test]
fn names_come_from_the_schema() {
    assert_eq!(found(vec![]), [""; 0]);
    assert_eq!(found(vec![filtered()]), ["ann"]);
}

#[test]
fn a_field_of_an_unexpected_type_is_skipped() {
    assert_eq!(found(vec![vec![(14, long(4)), (15, list(vec![record(vec![])])), (12, text("?"))]]), ["ann"]);
    assert_eq!(found(vec![vec![(14, text("4"))]]), ["ann", "bob"]);
}

#[test]
fn a_row_group_of_nulls_excludes_every_key() {
    let with_nulls = |nulls| vec![(5, long(5)), (12, record(vec![(3, long(nulls))]))];
    assert_eq!(found(vec![with_nulls(5), filtered()]), ["ann"]);
    assert_eq!(found(vec![with_nulls(4), filtered()]), ["ann", "bob"]);
}

#[test]
fn a_decimal_of_varying_length_is_looked_up_in_its_shortest_form() {
    let decimal = || vec![(1, int(6)), (6, int(5)), (7, int(2)), (8, int(20))];
    let stored: [&[u8]; 5] = [&[0], &[0x7F], &[0, 0x80], &[0x80], &[0xFF, 0x7F]];
    let values = ["0", "1.27", "1.280", "-1.28", "-1.29"];
    let filter = open_typed(decimal(), &stored, vec![filtered()]).unwrap();
    assert_eq!(positives(&filter, &[&values[..], &["1.29", "0.001"]].concat()), values);

    let padded = [filtered(), vec![(12, record(vec![(6, text("\0\x01"))]))]].concat();
    assert_error(open_typed(decimal(), &stored, vec![padded]), "padded");
}

#[test]
fn times_have_their_unit_from_the_older_annotation_too() {
    let cases: [(u64, u64, &[u8], &str); 4] = [
        (1, 7, &1500u32.to_le_bytes(), "00:00:01.5"),
        (2, 8, &1500u64.to_le_bytes(), "00:00:00.0015"),
        (2, 9, &1500u64.to_le_bytes(), "1970-01-01T00:00:01.5"),
        (2, 10, &(-1500i64).to_le_bytes(), "1969-12-31T23:59:59.9985"),
    ];
    for (physical, converted, stored, value) in cases {
        let filter = open_typed(vec![(1, int(physical)), (6, int(converted))], &[stored], vec![filtered()]).unwrap();
        assert_eq!(positives(&filter, &[value, &format!("{value}1")]), [value]);
    }
}

#[test]
fn days_that_the_legacy_calendar_counts_otherwise_are_refused() {
    let cases: [(u64, u64, &[u8], &str, &str); 2] = [
        (1, 6, &(-141_427i32).to_le_bytes(), "1582-10-15", "1582-10-14"),
        (2, 9, &(-2_208_988_800_000i64).to_le_bytes(), "1900-01-01T00:00:00", "1899-12-31T23:59:59"),
    ];
    for (physical, converted, stored, first, earlier) in cases {
        let open = |note| {
            open_noted(vec![(1, int(physical)), (6, int(converted))], &[stored], vec![filtered()], note).unwrap()
        };
        for note in [["org.apache.spark.legacyDateTime", ""], ["org.apache.spark.version", "2.4.8"]] {
            assert_eq!(positives(&open(note), &[first]), [first]);
            assert_error(open(note).contains(AnyKey::Typed(earlier.as_bytes())), "legacy calendar");
        }
        assert_eq!(positives(&open(["org.apache.spark.version", "3.5.1"]), &[first, earlier]), [first]);
    }
}

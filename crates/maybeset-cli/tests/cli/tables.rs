//! `--column`.

use std::io::{self, Read};

use maybeset::{Encoding, KeyBatch};
use maybeset_cli::input::{Batch, Layout, Reader};

use crate::lines::{gzip, utf16};
use crate::sandbox::Sandbox;

const CLEAN: &str = "id,email,note\n1,ada@example.com,x\n2,bo@example.com,y\n";

fn addresses() -> Sandbox {
    Sandbox::with_filter("--kind cuckoo --rate 1e-8", "ada@example.com\nbo@example.com\n")
}

/// Checks that a table has just the keys of [`addresses`].
#[track_caller]
fn assert_same_keys(sandbox: &Sandbox, options: &str, table: impl AsRef<[u8]>) {
    sandbox.write("table", table);
    sandbox.run(&format!("build --kind cuckoo --rate 1e-8 -o - table {options}"), "").prints(sandbox.read("f"));
}

#[test]
fn every_way_to_save_a_table_gives_the_same_keys() {
    let sandbox = addresses();
    let mut forms: Vec<Vec<u8>> = vec![gzip(CLEAN), utf16(&CLEAN.replace(',', "\t"), u16::to_le_bytes)];
    for table in [
        CLEAN.into(),
        CLEAN.trim_end().into(),
        CLEAN.replace("email", "EMAIL"),
        CLEAN.replace(',', ", "),
        CLEAN.replace('\n', ",\n"),
        CLEAN.replace('\n', "\n\n,,\n"),
        CLEAN.replace(",x", ",\"x,\n\"\"; \""),
        CLEAN.lines().map(|row| format!("\"{}\"\n", row.replace(',', "\",\""))).collect(),
        format!("\u{feff}{CLEAN}3,,no address\n"),
        format!("Customers, March\n\n{CLEAN}"),
        format!("Customers,,\n,,\n{CLEAN}"),
        format!("Email\n{CLEAN}"),
    ] {
        for (delimiter, line_end) in [(",", "\n"), (";", "\r\n"), ("\t", "\n"), (",", "\r")] {
            forms.push(table.replace(',', delimiter).replace('\n', line_end).into());
        }
    }
    for form in forms {
        assert_same_keys(&sandbox, "--column email", &form);
        assert_same_keys(&sandbox, "--column 2 --header", &form);
    }
}

#[test]
fn numbered_columns_and_other_delimiters() {
    let sandbox = addresses();
    assert_same_keys(&sandbox, "--column 1 --delimiter :", "ada@example.com:3\r\nbo@example.com:12\r\n");
    assert_same_keys(&sandbox, "--column 2", "1,5;ada@example.com;x\n2;bo@example.com;y\n");
    assert_same_keys(&sandbox, "--column 2", "1,5\tada@example.com\n2,5\tbo@example.com\n");
    assert_same_keys(&sandbox, "--column 1", "ada@example.com\n\"bo@example.com\"\n");
    assert_same_keys(&sandbox, "--column email --delimiter |", CLEAN.replace(',', "|"));
    assert_same_keys(&sandbox, "--column email --delimiter tab", CLEAN.replace(',', "\t"));
    assert_same_keys(&sandbox, "--column 2024 --header", CLEAN.replace("email", "2024"));
    assert_same_keys(&sandbox, "--column email", CLEAN.replace("note", "Email"));
}

#[test]
fn a_table_of_one_column_is_never_cut() {
    let sandbox = Sandbox::with_filter("--column name --rate 1e-9", "Name\nOkafor, Ada\n\"Sato; Emi\"\n");
    sandbox.run("check f", "Okafor\nOkafor, Ada\nSato; Emi\nName\n").prints("Okafor, Ada\nSato; Emi\n");
}

#[test]
fn quoted_cells_are_exact_keys_and_rows_are_printed_as_they_were() {
    let table = "key,n\r\n\"a,b\",1\r\n\"say \"\"hi\"\"\",2\r\n\"two\nlines\",3\r\n";
    let sandbox = Sandbox::with_filter("--column key --rate 1e-9", table);
    let keys = "a,b\0say \"hi\"\0two\nlines\0";
    sandbox.run("check -z f", format!("key\0a\0two\0{keys}")).prints(keys);
    sandbox.run("check f --column key", format!("Title\r\n{table}\r\nother,4\r\n")).prints(table);
    sandbox.run("check -c f --column key", table).prints("3\n");
    sandbox.run("dedup --column key", format!("{table}\"a,b\",5\r\n")).prints(table);
}

#[test]
fn a_header_is_printed_again_only_when_it_changes() {
    let sandbox = Sandbox::new();
    sandbox.write("a", "id,key\n1,x\n");
    sandbox.write("b", "id,key\r\n2,y\r\n3,x\r\n");
    sandbox.write("c", "key;id\nz;4\n");
    sandbox.write("empty", "");
    sandbox.run("dedup --column key a empty b c", "").prints("id,key\n1,x\n2,y\r\nkey;id\nz;4\n");
}

#[test]
fn a_doubtful_table_is_refused_with_the_cause() {
    let sandbox = addresses();
    for (column, table, words) in [
        ("mail", format!("Title\n{}", CLEAN.replace(',', ";")), &["table:2:", "\"id\", \"email\", \"note\""][..]),
        ("email", CLEAN.replace(',', "|"), &["--delimiter"]),
        ("4 --header", CLEAN.into(), &["no column \"4\""]),
        ("email", CLEAN.replace("note", "email"), &["columns 2 and 3"]),
        ("email", format!("{CLEAN}3\n"), &["table:4:", "column 2"]),
        ("email", format!("{CLEAN}Okafor, Ada,ada@example.com,z\n"), &["table:4:", "4 cells", "quotes"]),
        ("email", format!("{CLEAN}\n3,\"open,z\n4,bo@example.com,y\n"), &["table:5:", "never closes"]),
        ("2", format!("Title\n{CLEAN}"), &["table:1:", "--header"]),
        ("1", "1,5;a\n2,5;b\n".into(), &["commas and semicolons", "--delimiter"]),
        ("1", "a\nb;c\nd\n".into(), &["only some rows", "--delimiter"]),
        ("0", CLEAN.into(), &["from 1"]),
    ] {
        sandbox.write("table", table);
        sandbox.refuses(&format!("build -o f table --column {column}"), "", words);
    }
}

/// Text that arrives a few bytes at a time.
struct Trickle<'a>(&'a [u8], fastrand::Rng);

impl Read for Trickle<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(&mut buffer[..self.1.usize(1..8)])
    }
}

#[test]
fn keys_and_rows_do_not_depend_on_how_the_text_arrives() {
    let mut rng = fastrand::Rng::with_seed(2);
    for _ in 0..300 {
        let (mut table, mut rows) = (String::from("Title\r\nSubtitle\0\0\0\0\0\0\0\0\r\nn,key\r\n"), Vec::new());
        let mut keys = KeyBatch::new(Encoding::Bytes, 0);
        for number in 0..rng.usize(..12) {
            let key: String =
                (0..rng.usize(1..6)).map(|_| rng.choice(['a', '\0', ',', '"', '\r', '\n']).unwrap()).collect();
            let row = format!("{number},\"{}\"{}", key.replace('"', "\"\""), rng.choice(["\n", "\r\n"]).unwrap());
            table += &(row.clone() + rng.choice(["", "\n", "\r\n", ",\n"]).unwrap());
            rows.push(row.into_bytes());
            keys.extend(&[key.as_str()]).unwrap();
        }
        let layout = Layout { column: Some("key".parse().unwrap()), ..Layout::default() };
        let mut reader = Reader::new(Trickle(table.as_bytes(), rng.fork()), "table", &layout);
        let (mut batch, mut more) = (Batch::new(KeyBatch::new(Encoding::Bytes, 0)), true);
        let (mut found_rows, mut found_keys) = (Vec::new(), Vec::new());
        while more {
            more = reader.fill(&mut batch).unwrap();
            found_rows.extend(batch.records().map(<[u8]>::to_vec));
            found_keys.extend_from_slice(batch.keys().hashes());
        }
        assert_eq!((found_rows, &found_keys[..]), (rows, keys.hashes()), "{table:?}");
    }
}

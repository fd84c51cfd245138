//! `--column`.

use std::io::{self, Read};

use maybeset::{Encoding, KeyBatch};
use maybeset_cli::input::{Batch, Layout, Purpose, Reader};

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
        CLEAN.lines().map(|row| format!("\"{}\" \n", row.replace(',', "\", \""))).collect(),
        CLEAN.replace("\n2", "\n\u{feff}\"2\""),
        CLEAN.replacen("id", "", 1),
        format!("Customers, March\n\n{CLEAN}"),
        format!("Customers,,\n,,\n{CLEAN}"),
        format!("Email\n{CLEAN}"),
        CLEAN.replace("\n2", "\nid,email,note\n2"),
    ] {
        for (delimiter, line_end) in [(",", "\n"), (";", "\r\n"), ("\t", "\n"), (",", "\r"), (",", "\r\r\n")] {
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
        ("email", "id,E-mail,by\n1,a@x,phone\n2,b@x,email\n".into(), &["no column \"email\"", "\"E-mail\""]),
        ("email", ",E-mail,by\n0,a@x,email\n".into(), &["no column \"email\"", "--header=2"]),
        ("email", "how\nphone\nemail\npost\n".into(), &["no column \"email\""]),
        ("1 --header", "email,\na@x,1\nb@x,2\n".into(), &["table:1:", "--header=1 or --header=2"]),
        ("2 --header", "a,b\n1,x,y\n2,x,y\n".into(), &["--header=1 or --header=2"]),
        ("1 --header", "name\nOkafor, Ada\nSato, Emi\n".into(), &["--header=1 or --header=2"]),
        ("2 --header", "id,\n\n1,a@x\n\n2,b@x\n".into(), &["--header=1 or --header=3"]),
        ("1 --header=9", CLEAN.into(), &["ends before"]),
        ("2", "{\"id\":1,\"text\":\"Hello, Ann\"}\n{\"id\":2,\"text\":\"Hello, Bob\"}\n".into(), &["--json"]),
        ("1", "[\n  {\"id\": 1},\n  {\"id\": 2}\n]\n".into(), &["--json"]),
        ("1", "<!DOCTYPE html>\n<title>404</title>\n".into(), &["HTML"]),
        ("email", format!("{CLEAN}3\n").replace('\n', "\r"), &["table:4:"]),
        ("query", "#fields\tts\tquery\tclass\n1\ta.example\t1\n".into(), &["table:1:", "--comment '#'"]),
        ("host", "id,host\n1,a\nhost,id\nb,2\n".into(), &["table:3:", "another header", "column 1"]),
        ("host", "host,id\na,1\nhost;id\nb;2\n".into(), &["table:3:", "another header", "';'"]),
        ("host", "host\na\nid\thost\n2\tb\n".into(), &["table:3:", "another header", "'\\t'"]),
        ("host", "id,host\n1,a\nHost,ID\nb,2\n".into(), &["table:3:", "another header"]),
        ("date", "Date,2024,\nAccount,7,\n,,\nsum,date,x\n5,d,1\n".into(), &["--header=1 or --header=4"]),
        ("date", "Report,Sales,\nDate,2024,\nsum,date,x\n5,d,1\n".into(), &["--header=3"]),
        ("host", "id,host,note\n1,a,\"open\n2,b\n3,c,z\n4,d,12\"\n".into(), &["table:2:", "look like rows"]),
        ("0", CLEAN.into(), &["from 1"]),
    ] {
        sandbox.write("table", table);
        sandbox.refuses(&format!("build -o f table --column {column}"), "", words);
    }
}

#[test]
fn a_stray_quote_never_hides_a_row() {
    let sandbox = addresses();
    for (rows, cause) in [
        ("1\t\"open\n2\tx\n3\t12\" disc\n4\ty\n", "after its closing quote"),
        ("1\t\"open\n2\tx\n\n3\t12\"\n4\ty\n", "look like rows"),
        ("1\t\"open\n2\t12\"\n3\tx\n4\ty\n", "look like rows"),
        ("1\t\"open\n2\tx\n3\tx\n4\ty\n", "never closes"),
    ] {
        for (options, header, line) in [("--column id", "id\tnote\n", ":2:"), ("--column 1", "", ":1:")] {
            for table in [format!("{header}{rows}"), format!("{header}{rows}").replace('\t', ",")] {
                for command in ["build -o f", "dedup --skip-bad"] {
                    sandbox.refuses(&format!("{command} {options}"), &table, &[line, cause, "--no-quotes"]);
                }
                sandbox.finds(&format!("{options} --no-quotes"), &table, &["1", "2", "3", "4"]);
            }
        }
    }
    let uneven = "id\tnote\tmore\n1\t\"open\n2\n3\tx\t12\"\tz\n";
    sandbox.refuses("add f --column id", uneven, &[":2:", "look like rows"]);
    #[cfg(unix)]
    sandbox
        .shell(r#"printf 'a b\nc "d e\nf\ng h i j"\n' | maybeset dedup --column 1 --delimiter ' '"#)
        .fails_with(&[":2:"]);
    sandbox.refuses("add f --column 2", "1,\"Bo\" Lindqvist\n", &[":1:", "--no-quotes"]);
    sandbox.finds("--column 2 --no-quotes", "1,\"Bo\" Lindqvist\n", &["\"Bo\" Lindqvist"]);
    sandbox.finds("--column 2", "1,12\" disc\n", &["12\" disc"]);
    sandbox.finds("--column to --quotes", "id,to\n1,\"Main St\nOslo, Norway\"\n", &["Main St\nOslo, Norway"]);
}

#[test]
fn padding_is_no_part_of_a_key() {
    let sandbox = Sandbox::new();
    sandbox.finds("--column 2", "1, \"a@x.example\"\n2,\t\"b, c\" \n", &["a@x.example", "b, c"]);
    sandbox.finds("--column 2", "1, a, x\n2, b , y\n", &["a", "b"]);
    sandbox.finds("--column host", "host, id\na , 1\n", &["a"]);
    sandbox.finds("--column 2", "1,a,x\n2, b ,y\n", &["a", " b "]);
}

#[test]
fn a_header_is_never_taken_from_the_data() {
    let sandbox = Sandbox::new();
    sandbox.finds("--column 2 --header", ",email\n0,a@x\n1,b@x\n", &["a@x", "b@x"]);
    sandbox.finds("--column 2 --header", "id,email\n0,a@x,\n1,b@x,\n", &["a@x", "b@x"]);
    sandbox.finds("--column 1 --header=1", "email,\na@x,1\nb@x,2\n", &["a@x", "b@x"]);
    sandbox.finds("--column email --header=3", "\"Sent,today\n\nid,email\n1,a@x\n", &["a@x"]);
}

#[test]
fn comments_start_only_outside_quotes() {
    let table = "# Made by a, b and \"c\nid,url\n1,\"x/#top\" # kept\n#2,y\n3,z # new\n";
    Sandbox::new().finds("--column url --comment #", table, &["x/#top", "z"]);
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
            if !key.trim().is_empty() {
                keys.extend(&[key.as_str()]).unwrap();
            }
        }
        let mut layout = Layout { column: vec!["key".parse().unwrap()], ..Layout::default() };
        layout.table.quotes = true;
        let mut reader = Reader::new(Trickle(table.as_bytes(), rng.fork()), "table", &layout);
        let (mut batch, mut more) = (Batch::new(KeyBatch::new(Encoding::Bytes, 0), Purpose::Ask, &layout), true);
        let (mut found_rows, mut found_keys) = (Vec::new(), Vec::new());
        while more {
            more = reader.fill(&mut batch).unwrap();
            found_rows.extend(batch.records().map(|record| batch.text(record.span).to_vec()));
            found_keys.extend_from_slice(batch.keys().hashes());
        }
        assert_eq!((found_rows, &found_keys[..]), (rows, keys.hashes()), "{table:?}");
    }
}

//! The filters of Parquet, Guava, Spark and DCSO.

use std::ops::Range;

use maybeset::{AnyFilter, AnyKey, Encoding, Kind};

use crate::lines::gzip;
use crate::sandbox::{Sandbox, keys};

fn numbers(range: Range<i64>) -> String {
    range.map(|number| format!("{number}\n")).collect()
}

#[test]
fn every_format_is_built_as_the_library_builds_it() {
    for kind in Kind::FOREIGN {
        for name in if kind == Kind::Dcso { &["text", "hex-upper"][..] } else { &["text", "hex-upper", "int", "int32"] }
        {
            let (lines, encoding) = (numbers(0..1000), Encoding::from_name(name).unwrap());
            let mut expected = AnyFilter::builder(kind, encoding).capacity(1000).build().unwrap();
            lines.lines().for_each(|line| expected.insert(AnyKey::Typed(line.as_bytes())).unwrap());
            let sandbox = Sandbox::with_filter(&format!("--format {kind} --keys {name}"), &lines);
            assert!(sandbox.read("f") == expected.to_bytes().unwrap(), "{kind} {name}");
            sandbox.run(&format!("check f --keys {name}"), &lines).prints(&lines);
        }
    }
}

#[test]
fn every_format_takes_more_keys_and_merges() {
    for kind in Kind::FOREIGN {
        let options = format!("--format {kind} --keys text --capacity 3000");
        let sandbox = Sandbox::with_filter(&options, keys(0..1000));
        sandbox.run(&format!("build -o other {options}"), keys(1000..2000)).prints("");
        sandbox.run("add f --keys text", keys(2000..3000)).prints("");
        sandbox.run("merge f other -o f", "").prints("");
        assert_eq!(sandbox.count("f --keys text", keys(0..3000)), 3000);

        let info = sandbox.info("f");
        assert_eq!((&info["format"], &info["checksum"]), (&kind.name().into(), &false.into()));
        assert!(info["key_encoding"].is_null());
        sandbox.refuses(&format!("build -o f {options}"), keys(0..30_000), &["full", "--capacity"]);
        sandbox.write("f", &sandbox.read("f")[..100]);
        sandbox.refuses("check f --keys text", "", &["f: ", "truncated"]);
    }
}

#[test]
fn a_filter_that_records_no_rate_is_still_never_overfilled() {
    let options = "--format parquet --keys text --capacity 1000";
    let sandbox = Sandbox::with_filter(options, keys(0..1000));
    for (name, first) in [("b", 1000), ("c", 2000)] {
        sandbox.run(&format!("build -o {name} {options}"), keys(first..first + 1000)).prints("");
    }
    for command in ["add f --keys text", "merge f b c -o f"] {
        sandbox.refuses(command, keys(1000..11_000), &["full", "records no rate", "--rate"]);
    }
    sandbox.refuses("add f --keys text --rate 1%", keys(1000..2200), &["full"]);
    sandbox.run("merge f b c -o all --rate 30%", "").prints("");
    sandbox.run("add f --keys text --rate 30%", keys(1000..3000)).prints("");
    assert!(sandbox.read("f") == sandbox.read("all"));

    let native = Sandbox::with_filter("--capacity 10", "a\n");
    native.refuses("add f --rate 5%", "b\n", &["f: cannot apply --rate", "differs"]);
    native.run("add f --rate 1%", "b\n").prints("");
}

#[test]
fn the_key_type_is_never_guessed() {
    let sandbox = Sandbox::with_filter("--format spark --keys int", numbers(0..100));
    for arguments in ["check f", "add f", "build --format spark -o f"] {
        sandbox.refuses(arguments, "1\n", &["key type", "--keys"]);
    }
    sandbox.refuses("check f --keys loose", "1\n", &["int32"]);
    sandbox.refuses("build -o f --keys int32", "1\n", &["foreign"]);
    sandbox.refuses("dedup --keys hex-upper", "1\n", &["foreign"]);
    sandbox.refuses("check f --keys int32", "5000000000\n", &["standard input:1:"]);
}

#[test]
fn a_gzipped_filter_of_digests_is_asked_in_either_case() {
    let sandbox = Sandbox::with_filter("--format dcso --keys text --rate 1e-6 --capacity 100", "AB12CD\n");
    sandbox.write("f.gz", gzip(sandbox.read("f")));
    sandbox.run("check f.gz --keys hex-upper", "ab12cd\nab12ce\n").prints("ab12cd\n");
}

#[test]
fn a_parquet_file_is_asked_by_column() {
    let sandbox = Sandbox::new();
    sandbox.write("f", include_bytes!("../data/events.parquet"));
    let days: String = (1..=28).map(|day| format!("2024-02-{day:02}\n")).collect();
    for (column, members, strangers) in [
        ("id", numbers(0..200), numbers(200..1200)),
        ("name", keys(0..100), keys(100..1100)),
        ("day", days.clone(), days.replace("2024", "2023")),
    ] {
        let filter = format!("f --parquet-column {column}");
        sandbox.run(&format!("check {filter}"), &members).prints(&members);
        assert!(sandbox.count(&filter, &strangers) <= strangers.lines().count() as u64 / 10);
        assert_eq!(sandbox.info(&filter)["column"], column);
    }
    sandbox.refuses("check f", "1\n", &["--parquet-column", "\"id\"", "\"name\""]);
    sandbox.refuses("check f --parquet-column nope", "1\n", &["nope", "\"id\""]);
    sandbox.refuses("check f --parquet-column id", "k1\n", &["standard input:1:"]);

    let outcome = sandbox.run("check f --parquet-column serial", "-5\n");
    assert_eq!((outcome.code, &outcome.stdout[..]), (Some(0), &b"-5\n"[..]));
    assert!(outcome.stderr.contains("any key may be present"));
}

//! `maybeset check`.

mod chance;

use std::io::{self, IsTerminal};

use anyhow::Result;
use maybeset::{AnyFilter, ForeignFilter};

use crate::clock;
use crate::input::{Input, Purpose, Stream};
use crate::keys::{Keys, batch_for};
use crate::output::{self, Labels, Printer};
use crate::store::Source;

pub const EXAMPLES: &str = "\
Examples:
  maybeset check blocked.mbs visits.txt
  maybeset check -n blocked.mbs dns.log --field 6
  maybeset check blocked.mbs events.jsonl.gz --json request.host
  maybeset check -o addresses.mbs auth.log --match 'from (\\S+)'
  maybeset check -v users.mbs signups.csv --column email
  maybeset check events.parquet --parquet-column user_id ids.txt
  echo example.com | maybeset check -q blocked.mbs && echo maybe";

#[derive(clap::Args)]
pub struct Check {
    #[command(flatten)]
    source: Source,

    /// Select the lines that are certainly not in the filter
    #[arg(short = 'v', long)]
    invert: bool,

    /// Print only the number of lines selected
    #[arg(short, long)]
    count: bool,

    /// Print nothing, and stop at the first line selected
    #[arg(short, long)]
    quiet: bool,

    /// Print only the keys that may be in the filter, or with --invert, those that are not
    #[arg(short, long)]
    only_matching: bool,

    #[command(flatten)]
    labels: Labels,

    /// The key type, for a filter whose file does not record it
    #[arg(long, value_name = "TYPE")]
    keys: Option<Keys>,

    #[command(flatten)]
    input: Input,
}

impl Check {
    /// Says whether any line was selected.
    pub fn run(self) -> Result<bool> {
        let (mut filter, watch) = self.source.open()?;
        let keys = batch_for(&mut filter, self.keys, &self.input.layout, &self.source.filter)?;
        self.note_missing_filters(&filter);
        clock::note_if_ahead(&filter, &self.source.filter);
        let (wanted, prints, counts) = (!self.invert, !self.count && !self.quiet, self.count && !self.quiet);
        if prints {
            output::widen_pipe();
        }
        let (shows_keys, terminator) = (prints && self.only_matching, self.input.layout.terminator());
        let purpose = if shows_keys { Purpose::AskAndShow } else { Purpose::Ask };
        let mut stream = Stream::start(self.input, keys, purpose, prints)?;
        let (mut printer, mut answers, mut verdicts) =
            (Printer::new(io::stdout(), self.labels), Vec::new(), Vec::new());
        let (mut selected, mut before_this_file, mut absent) = (0, 0, 0);
        while let Some(batch) = stream.next()? {
            answers.resize(batch.keys().len(), false);
            filter.contains_many_at(batch.keys(), &mut answers, clock::now())?;
            watch.check()?;
            absent += count(&answers, false);
            if shows_keys {
                selected += count(&answers, wanted);
                printer.print_keys(batch, &answers, wanted, terminator).map_err(output::failure)?;
                continue;
            }
            batch.any_per_record(&answers, &mut verdicts);
            selected += count(&verdicts, wanted);
            if prints {
                printer.print_records(batch, &verdicts, wanted).map_err(output::failure)?;
            } else if self.quiet && selected > 0 {
                break;
            } else if counts && self.labels.with_filename && batch.ends_source() {
                output::print(format!("{}:{}\n", batch.source(), selected - before_this_file))?;
                before_this_file = selected;
            }
        }
        drop(stream);
        if counts && !self.labels.with_filename {
            output::print(format!("{selected}\n"))?;
        }
        if wanted
            && !self.quiet
            && io::stderr().is_terminal()
            && let Some(remark) = chance::remark(&filter, absent, selected)
        {
            output::note(remark);
        }
        Ok(selected > 0)
    }

    fn note_missing_filters(&self, filter: &AnyFilter) {
        if let Some(column) = filter.foreign().and_then(ForeignFilter::column)
            && column.unfiltered_row_groups() > 0
        {
            let (file, name) = (self.source.filter.display(), column.name());
            output::note(format_args!("{file}: a row group has no filter for {name:?}, so any key may be present"));
        }
    }
}

fn count(answers: &[bool], wanted: bool) -> u64 {
    // Counting in bytes lets the compiler add a whole vector of answers at once.
    let count_few = |few: &[bool]| few.iter().map(|&answer| u8::from(answer == wanted)).sum::<u8>();
    answers.chunks(128).map(|few| u64::from(count_few(few))).sum()
}

//! `maybeset check`.

use anyhow::Result;
use maybeset::ForeignFilter;

use crate::input::{Batch, Input, Stream};
use crate::keys::{Keys, batch_for};
use crate::output::{self, Printer};
use crate::store::Source;

pub const EXAMPLES: &str = "\
Examples:
  maybeset check blocked.mbs visits.txt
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

    /// How a line becomes a key, for a filter that does not record it
    #[arg(long, value_name = "TYPE")]
    keys: Option<Keys>,

    #[command(flatten)]
    input: Input,
}

impl Check {
    /// Says whether any line was selected.
    pub fn run(self) -> Result<bool> {
        let (mut filter, watch) = self.source.open()?;
        let keys = batch_for(&mut filter, self.keys, &self.source.filter)?;
        if let Some(column) = filter.foreign().and_then(ForeignFilter::column)
            && column.unfiltered_row_groups() > 0
        {
            let (file, name) = (self.source.filter.display(), column.name());
            output::note(format_args!("{file}: a row group has no filter for {name:?}, so any key may be present"));
        }
        let (wanted, prints) = (!self.invert, !self.count && !self.quiet);
        if prints {
            output::widen_pipe();
        }
        let mut stream = Stream::start(self.input, Batch::new(keys), prints)?;
        let (mut printer, mut answers, mut selected) = (Printer::default(), Vec::new(), 0);
        while let Some(batch) = stream.next()? {
            answers.resize(batch.keys().len(), false);
            filter.contains_many(batch.keys(), &mut answers)?;
            watch.check()?;
            selected += answers.iter().filter(|&&answer| answer == wanted).count() as u64;
            if prints {
                printer.print(batch, &answers, wanted)?;
            } else if self.quiet && selected > 0 {
                break;
            }
        }
        if self.count && !self.quiet {
            output::print(format!("{selected}\n"))?;
        }
        Ok(selected > 0)
    }
}

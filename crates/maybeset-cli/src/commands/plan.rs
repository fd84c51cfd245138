//! `maybeset plan`.

use std::fmt::Write;

use anyhow::{Result, bail};
use indicatif::HumanBytes;
use maybeset::{Kind, Plan, hash_floor};

use crate::numbers::{parse_count, parse_rate, parse_size, show_rate};
use crate::output;

pub const EXAMPLES: &str = "\
Examples:
  maybeset plan 10M --rate 0.1%
  maybeset plan 1e9 --memory 2GiB";

#[derive(clap::Args)]
pub struct Compare {
    /// The number of keys, such as 10M
    #[arg(value_name = "N", value_parser = parse_count)]
    keys: u64,

    /// The false-positive rate to keep
    #[arg(long, value_name = "P", default_value = "1%", value_parser = parse_rate, allow_negative_numbers = true)]
    rate: f64,

    /// In place of a rate, the size to stay within, such as 512MiB
    #[arg(long, value_name = "SIZE", value_parser = parse_size, conflicts_with = "rate")]
    memory: Option<u64>,
}

impl Compare {
    pub fn run(self) -> Result<()> {
        let plans = Kind::NATIVE.map(|kind| {
            let builder = Plan::builder(kind).capacity(self.keys);
            self.memory.map_or(builder.rate(self.rate), |bytes| builder.memory(bytes)).plan()
        });
        let possible: Vec<&Plan> = plans.iter().flatten().collect();
        if let ([], [Err(cause), ..]) = (&possible[..], &plans) {
            bail!("no kind of filter can do that: {cause}");
        }

        let mut page = row(["kind", "size", "bits/key", "rate", "removes", "grows"]);
        for (kind, plan) in Kind::NATIVE.into_iter().zip(&plans) {
            match plan {
                Ok(plan) => page += &self.describe(plan),
                Err(cause) => writeln!(page, "{kind:<10}{cause}")?,
            }
        }
        // For a rate the best is the smallest, and for a size it is the most accurate.
        let cost = |plan: &Plan| if self.memory.is_some() { self.promise(plan) } else { plan.bytes() as f64 };
        let best = |able: fn(Kind) -> bool| {
            possible.iter().filter(|plan| able(plan.kind())).min_by(|a, b| cost(a).total_cmp(&cost(b)))
        };
        page.push('\n');
        for (need, pick) in [
            ("For speed", best(|kind| kind == Kind::Split)),
            (
                if self.memory.is_some() { "For the lowest rate" } else { "For the least space" },
                best(|kind| !kind.expires()),
            ),
            ("If keys will be added", best(|kind| kind != Kind::Frozen && !kind.expires())),
            ("To remove keys", best(Kind::removes)),
            ("If more keys may come", best(|kind| kind.grows() && !kind.expires())),
            ("To forget old keys", best(Kind::expires)),
        ] {
            if let Some(plan) = pick {
                writeln!(page, "{:<24}--kind {}", format!("{need}:"), plan.kind())?;
            }
        }
        output::print(page)
    }

    /// A filter that grows cannot budget for the floor of the hash, as the others do.
    fn promise(&self, plan: &Plan) -> f64 {
        plan.rate() + if plan.kind().grows() { hash_floor(self.keys) } else { 0.0 }
    }

    fn describe(&self, plan: &Plan) -> String {
        let (kind, yes_if) = (plan.kind(), |able| if able { "yes" } else { "no" });
        let size = HumanBytes(plan.bytes()).to_string();
        let bits = format!("{:.1}", plan.bytes() as f64 * 8.0 / self.keys.max(1) as f64);
        let rate = show_rate(self.promise(plan));
        row([kind.name(), &size, &bits, &rate, yes_if(kind.removes()), yes_if(kind.grows())])
    }
}

fn row([kind, size, bits, rate, removes, grows]: [&str; 6]) -> String {
    format!("{kind:<10}{size:>10}{bits:>10}{rate:>10}  {removes:<9}{grows}\n")
}

//! `ptc-gateway history`: commands that change or copy the database. They need no gateway.

use clap::{ArgGroup, Args, Subcommand};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use tower::BoxError;

use super::{
    BadInput, SettingsFlag,
    figures::{self, Priced, counted, precise_dollars},
    source::{failure, lasting_location},
    table::table,
};
use crate::{
    accounting::{Sums, describe_prices},
    config::{HistoryLocation, HistoryUrl, Settings},
    history::{
        self, Changes, CopyError, Erased, Erasure, HistoryError, Housekeeper, PeriodQuery, Progress,
        RepriceOptions, Repriced, TimeQuery,
    },
    trial::original,
    wire::{conversation_id, sanitize},
};

/// Sums of many floats differ by less than this without any change.
const LEAST_USD: f64 = 0.000_05;

#[derive(Subcommand)]
pub(super) enum HistoryCommand {
    /// Work a period's dollars out again at the settings' prices, and give its apps their teams
    Reprice {
        /// The period's start: a month or a date in history.time_zone, a timestamp, or a span such as 7d
        #[arg(long, value_name = "TIME")]
        since: TimeQuery,
        /// The period's end, which is not part of it
        #[arg(long, value_name = "TIME")]
        until: Option<TimeQuery>,
        /// Change only this model's dollars, and no team
        #[arg(long, value_name = "NAME")]
        model: Option<String>,
        /// Also change the team of usage that has one already
        #[arg(long, conflicts_with = "model")]
        move_teams: bool,
        #[command(flatten)]
        target: Target,
    },
    /// Copy a history, also beside a running gateway: a backup, or a move between SQLite and PostgreSQL
    Copy {
        /// sqlite://PATH or a postgres:// URL
        #[arg(value_name = "FROM_URL")]
        from: String,
        /// An empty database, or an earlier copy to replace
        #[arg(value_name = "TO_URL")]
        to: String,
    },
    /// Erase an app or a conversation, and take its cost out of every total
    #[command(group = ArgGroup::new("what").required(true).multiple(true))]
    Delete {
        /// All that the history has of this app
        #[arg(long, value_name = "NAME", group = "what", value_parser = name)]
        app: Option<String>,
        /// With --app, only that app's requests in it
        #[arg(long, value_name = "ID", group = "what", value_parser = name)]
        conversation: Option<String>,
        #[command(flatten)]
        target: Target,
    },
}

fn name(text: &str) -> Result<String, &'static str> {
    Some(text.trim().to_owned()).filter(|name| !name.is_empty()).ok_or("it is empty")
}

#[derive(Args)]
pub(super) struct Target {
    /// Make the change. Without this, it is only shown
    #[arg(long)]
    yes: bool,
    /// The database [default: the one that the settings name]
    #[arg(long, value_name = "URL", num_args = 0..=1)]
    history: Option<Option<String>>,
    #[command(flatten)]
    settings: SettingsFlag,
}

pub(super) fn run(command: HistoryCommand) -> Result<String, BoxError> {
    match command {
        HistoryCommand::Reprice { since, until, model, move_teams, target } => {
            let period = PeriodQuery { since: Some(since), until };
            let options = RepriceOptions { period, only_model: model, moves_teams: move_teams };
            let lacks_file = target.settings.config.is_none();
            let text =
                target.change(|history, settings| Ok(repriced(&history.reprice(&options)?, settings)))?;
            let warning = "No settings file was given. If yours has prices, a discount or teams, name it with --config.\n\n";
            Ok(if lacks_file { warning.to_owned() + &text } else { text })
        }
        HistoryCommand::Copy { from, to } => copy(&location("FROM_URL", from)?, &location("TO_URL", to)?),
        HistoryCommand::Delete { app, conversation, target } => {
            let conversation = conversation.map(|id| conversation_id(original(&id)));
            let (is_whole_app, app) = (conversation.is_none(), app.as_deref().map(sanitize));
            target.change(|history, _| {
                Ok(erased(&history.delete(Erasure { app, conversation })?, is_whole_app))
            })
        }
    }
}

/// Not through clap, whose errors would show a password.
fn location(argument: &str, url: String) -> Result<HistoryLocation, BadInput> {
    let is_url = url.contains("://");
    let location = match HistoryUrl::try_from(url) {
        Err(mistake) if is_url => return Err(BadInput(format!("{argument}: {mistake}"))),
        parsed => parsed.ok().and_then(|url| url.location().cloned()).filter(|_| is_url),
    };
    location.ok_or_else(|| BadInput(format!("{argument}: expected sqlite://PATH or a postgres:// URL")))
}

fn copy(from: &HistoryLocation, to: &HistoryLocation) -> Result<String, BoxError> {
    if from == to {
        return Err(BadInput("FROM_URL and TO_URL are the same database".to_owned()).into());
    }
    let records =
        with_progress(|progress| history::copy(from, to, progress)).map_err(|error| match error {
            CopyError::Source(error) => failure(error, format_args!("cannot read {from}")),
            CopyError::Target(error) => failure(error, format_args!("cannot write {to}")),
        })?;
    Ok(format!("Copied {} and all totals from {from} to {to}.\n", counted(records, "record")))
}

impl Target {
    /// `work` gives its sections of text, and whether it found anything to change.
    fn change(
        self,
        work: impl FnOnce(&Housekeeper, &Settings) -> Result<(Vec<String>, bool), HistoryError>,
    ) -> Result<String, BoxError> {
        let settings =
            self.settings.sources(&[("--history", "history.url", self.history.flatten())]).load()?;
        let location = lasting_location(&settings)?;
        let done = with_progress(|progress| {
            work(&Housekeeper::open(&location, self.yes, &settings, progress)?, &settings)
        });
        let (mut sections, has_changes) =
            done.map_err(|error| failure(error, format_args!("stopped at an error in {location}")))?;
        sections.push(match (has_changes, self.yes) {
            (false, _) => format!("There is nothing to change in {location}."),
            (true, false) => format!("Nothing has been changed in {location}. To do so, add --yes."),
            (true, true) => format!("Changed {location}."),
        });
        Ok(sections.join("\n\n") + "\n")
    }
}

/// Only a terminal shows the bar.
fn with_progress<T>(work: impl FnOnce(Progress) -> T) -> T {
    let style =
        ProgressStyle::with_template("{wide_bar} {percent}%, {eta} left").expect("the template is valid");
    let bar = ProgressBar::no_length().with_style(style).with_finish(ProgressFinish::AndClear);
    work(&|done, all| {
        bar.set_length(all);
        bar.set_position(done);
    })
}

fn repriced(repriced: &Repriced, settings: &Settings) -> (Vec<String>, bool) {
    let Repriced { changes, unpriced_models, undecided_tokens, .. } = repriced;
    let (period, prices) =
        (figures::period(repriced.period, &repriced.time_zone), describe_prices([&settings.prices.label()]));
    let (rows, [before, after]) = differing(changes);
    let lines = rows.into_iter().map(|(names, [before, after])| {
        let change = precise_dollars(((after.billed_usd - before.billed_usd) * 1e4).round() / 1e4);
        names.into_iter().chain([bill(&before), bill(&after), change])
    });
    let header = ["App", "Team", "Model", "Billed before", "Billed after", "Change"];
    let [separate_before, separate_after] =
        [&before, &after].map(|sums| precise_dollars(sums.usd() - sums.billed_usd));
    let models = Vec::from_iter(unpriced_models.iter().map(|model| model.as_str())).join(", ");
    let sections = [
        Some(table(&format!("Repricing {period}, at {prices}"), header, 3, lines.map(Vec::from_iter))),
        (separate_before != separate_after).then(|| {
            format!("Billed to customers or under Priority Tier: {separate_before} before, and {separate_after} after.")
        }),
        (!models.is_empty()).then(|| format!("The settings have no price for {models}, so that usage stays as it is.")),
        (*undecided_tokens > 0).then(|| format!(
            "{undecided_tokens} tokens stay as they are. Only their sums are kept, which do not say which of their \
             model's rates apply."
        )),
    ];
    (sections.into_iter().flatten().collect(), changes.is_any)
}

fn erased(
    Erased { changes, trial_conversations, has_expired }: &Erased,
    is_whole_app: bool,
) -> (Vec<String>, bool) {
    let is_any = changes.is_any || *trial_conversations > 0;
    let (records, in_trials) =
        (counted(changes.records, "record"), counted(*trial_conversations, "conversation"));
    let (rows, [before, after]) = differing(changes);
    let lines = rows.into_iter().map(|(names, [before, after])| {
        let gone = before.minus(&after);
        Vec::from_iter(names.into_iter().chain([gone.requests.to_string(), bill(&gone)]))
    });
    let (header, gone) = (["App", "Team", "Model", "Requests", "Billed"], before.minus(&after));
    let sections = [
        is_any.then(|| table(&format!("Selected: {records}, and {in_trials} in trials"), header, 3, lines)),
        figures::billed_separately(gone.customer_usd, gone.priority_tier_usd, precise_dollars),
        (*has_expired && !is_whole_app).then(|| {
            "The cost of any records that have expired stays in the totals, which name no conversation."
                .to_owned()
        }),
    ];
    (sections.into_iter().flatten().collect(), is_any)
}

fn bill(sums: &Sums) -> String {
    Priced { some: sums.usd() > 0.0, lacks: sums.unpriced_tokens > 0.0 }
        .qualify(precise_dollars(sums.billed_usd))
}

type BeforeAndAfter = [Sums; 2];

/// The rows that differ, and then the sum of all, which it also gives by itself.
fn differing(changes: &Changes) -> (Vec<([String; 3], BeforeAndAfter)>, BeforeAndAfter) {
    let (mut rows, mut all) = (Vec::new(), BeforeAndAfter::default());
    for (names, sums @ [before, after]) in &changes.sums {
        all.iter_mut().zip(sums).for_each(|(all, sums)| *all += sums);
        let counts = |sums: &Sums| [sums.requests, sums.unpriced_tokens];
        if (after.billed_usd - before.billed_usd).abs() >= LEAST_USD || counts(before) != counts(after) {
            rows.push((
                names.each_ref().map(|name| if name.is_empty() { "(none)" } else { name }.to_owned()),
                sums.clone(),
            ));
        }
    }
    rows.push((["(all)", "", ""].map(str::to_owned), all.clone()));
    (rows, all)
}

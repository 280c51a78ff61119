//! The table `ptc_conversations`: what each conversation of each app has cost, so that they can be ranked without
//! reading their records.

use std::collections::BTreeMap;

use smallvec::SmallVec;

use super::{
    database::{Connection, Value, earliest, latest},
    error::Result,
    problem::Severity,
    record::StoredRecord,
};
use crate::{
    accounting::{RecordDetail, Sums, sums},
    wire::Name,
};

/// About what the databases take for a row besides its names.
const ROW_BYTES: usize = 200;
/// A list of models stops growing at this length.
const MAX_MODEL_CHARACTERS: usize = 500;

sums! {
    ConversationFigures:
    requests,
    /// Of its records.
    failures,
    billed_usd,
    unpriced_tokens,
    unmetered_requests,
    cache_misses,
}

/// What some records add. Sorted, so that all writers lock rows in one order.
#[derive(Clone, Default)]
pub struct ConversationSums(BTreeMap<[Name; 2], Conversation>);

#[derive(Clone, Default)]
struct Conversation {
    /// Sorted.
    models: SmallVec<[Name; 1]>,
    first: i64,
    last: i64,
    began_earlier: bool,
    figures: ConversationFigures,
}

impl ConversationFigures {
    fn new(detail: &RecordDetail, sums: &Sums) -> Self {
        let Sums { requests, billed_usd, unpriced_tokens, unmetered_requests, cache_misses, .. } = *sums;
        let failures = (Severity::of_record(detail) == Severity::Failure).into();
        Self { requests, failures, billed_usd, unpriced_tokens, unmetered_requests, cache_misses }
    }
}

impl ConversationSums {
    /// What `record` counts towards `history.max_size`: a whole row, unless it continues a conversation.
    pub fn bytes(StoredRecord { conversation, detail, .. }: &StoredRecord) -> usize {
        let opens_row = !conversation.is_empty() && !detail.continues_conversation();
        usize::from(opens_row) * (ROW_BYTES + 2 * (conversation.len() + detail.app.len()))
    }

    /// `sums` are those of all its rows.
    pub fn add(&mut self, record: &StoredRecord, sums: &Sums) {
        if let Some(conversation) = self.entry(record) {
            conversation.figures += &ConversationFigures::new(&record.detail, sums);
        }
    }

    /// For a record that has been added, and whose detail was `before` then.
    pub fn correct(&mut self, record: &StoredRecord, before: &RecordDetail) {
        let [new, old] = [&record.detail, before]
            .map(|detail| ConversationFigures::new(detail, &Sums::of_record(detail)).values());
        if let Some(conversation) = (new != old).then(|| self.entry(record)).flatten() {
            conversation.figures +=
                &ConversationFigures::from_values(std::array::from_fn(|at| new[at] - old[at]));
        }
    }

    fn entry(
        &mut self,
        StoredRecord { time, conversation, detail, .. }: &StoredRecord,
    ) -> Option<&mut Conversation> {
        if conversation.is_empty() {
            return None;
        }
        let entry = (self.0.entry([conversation.clone(), detail.app.clone()]))
            .or_insert_with(|| Conversation { first: i64::MAX, ..Conversation::default() });
        if *time < entry.first {
            (entry.first, entry.began_earlier) = (*time, detail.continues_conversation());
        }
        entry.last = entry.last.max(*time);
        let models = detail.charges.iter().map(|charge| &charge.model).chain([&detail.model]);
        for model in models.filter(|model| !model.is_empty()) {
            if let Err(position) = entry.models.binary_search(model) {
                entry.models.insert(position, model.clone());
            }
        }
        Some(entry)
    }

    pub fn write(&self, connection: &mut dyn Connection) -> Result<()> {
        if self.0.is_empty() {
            return Ok(());
        }
        let models: Vec<String> =
            self.0.values().map(|it| it.models.iter().map(|model| listed(model)).collect()).collect();
        let rows = self.0.iter().zip(&models).map(|(([id, app], it), models)| {
            let names = [id.as_str(), app, models].map(Value::Text);
            let numbers = [it.first, it.last, it.began_earlier.into()].map(Value::Integer);
            [&names[..], &numbers, &it.figures.values().map(Value::Real)].concat()
        });
        let columns = [&COLUMNS[..], &ConversationFigures::COLUMNS].concat();
        connection.insert("ptc_conversations AS old", &columns, &Vec::from_iter(rows), &merge())
    }
}

/// Those before the figures.
pub const COLUMNS: [&str; 6] = ["conversation", "app", "models", "first_us", "last_us", "began_earlier"];

/// As it stands in `models`. No name has a line feed.
pub fn listed(model: &str) -> String {
    ["\n", model, "\n"].concat()
}

fn merge() -> String {
    let sums =
        ConversationFigures::COLUMNS.map(|column| format!("{column} = old.{column} + excluded.{column}"));
    format!(
        "ON CONFLICT (conversation, app) DO UPDATE SET {}, {}, {},
        began_earlier = CASE WHEN excluded.first_us < old.first_us THEN excluded.began_earlier ELSE old.began_earlier END,
        models = CASE WHEN length(old.models) > {MAX_MODEL_CHARACTERS} OR replace(old.models, excluded.models, '') <> old.models
            THEN old.models ELSE old.models || excluded.models END",
        sums.join(", "),
        earliest("first_us"),
        latest("last_us"),
    )
}

/// That of its first record, which may have expired. Without `app`, of any app.
pub fn first_time(
    connection: &mut dyn Connection,
    conversation: &str,
    app: Option<&str>,
) -> Result<Option<i64>> {
    // A reader does not migrate the schema.
    if !connection.has_table("ptc_conversations")? {
        return Ok(None);
    }
    let sql = "SELECT first_us FROM ptc_conversations WHERE conversation = $1 AND $2 IN ('', app) ORDER BY first_us LIMIT 1";
    connection.integer(sql, &[conversation, app.unwrap_or_default()].map(Value::Text))
}

/// A conversation stays whole while it has a record.
pub fn expire(connection: &mut dyn Connection, horizon: i64) -> Result<()> {
    connection.execute(
        "DELETE FROM ptc_conversations WHERE first_us < $1 AND last_us < $1",
        &[Value::Integer(horizon)],
    )
}

/// Each that is `None` matches any.
pub fn delete(connection: &mut dyn Connection, app: Option<&str>, conversation: Option<&str>) -> Result<()> {
    let of_id = if conversation.is_some() { "conversation = $2" } else { "$2 = ''" };
    let sql = format!("DELETE FROM ptc_conversations WHERE $1 IN ('', app) AND {of_id}");
    connection.execute(&sql, &[app, conversation].map(|name| Value::Text(name.unwrap_or_default())))
}

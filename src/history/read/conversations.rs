//! The conversations that were under way in a period, each with its whole cost.

use jiff::Timestamp;
use serde::Serialize;

use super::{Filter, NO_NAME, Period, Reader, filter::Conditions};
use crate::{
    history::{
        conversations::{self, ConversationFigures},
        database::{Access, Cursor, Value},
        error::{HistoryError, Result},
        records, time,
    },
    wire::Name,
};

const PAGE: usize = 50;

/// What comes first has the most of it, or began last.
#[derive(Clone, Copy, Default, clap::ValueEnum)]
pub enum ConversationOrder {
    #[default]
    Billed,
    Requests,
    Failures,
    Misses,
    Started,
}

#[derive(Serialize)]
pub struct Conversations {
    pub conversations: Vec<Conversation>,
    pub has_more: bool,
    pub notes: Vec<String>,
}

#[derive(Serialize)]
pub struct Conversation {
    pub conversation: Name,
    pub app: Name,
    pub models: Vec<Name>,
    pub first: Timestamp,
    pub last: Timestamp,
    /// Its first request had earlier turns, whose cost is not in it.
    pub began_earlier: bool,
    pub requests: u64,
    pub failures: u64,
    pub billed_usd: Option<f64>,
    pub unpriced_tokens: u64,
    pub unmetered_requests: u64,
    pub cache_misses: u64,
}

impl Reader {
    /// `page` counts from 0.
    pub fn conversations(
        &self,
        period: Period,
        filter: &Filter,
        order: ConversationOrder,
        page: usize,
    ) -> Result<Conversations> {
        if filter.tool.is_some() {
            return Err(HistoryError::BadRequest("tool: conversations cannot be narrowed by it".to_owned()));
        }
        if page >= self.max_rows / PAGE {
            let most = self.max_rows / PAGE;
            return Err(HistoryError::BadRequest(format!("page: expected at most {most}. Narrow the list")));
        }
        let range = period.micros();
        let (apps, model) = (self.apps(&range, filter)?, filter.model.as_deref().map(conversations::listed));
        let mut conditions = Conditions::default();
        // For any other order, reading the whole table is quicker than going through the index.
        let first = if let ConversationOrder::Started = order { "first_us" } else { "first_us + 0" };
        conditions
            .add(&format!("last_us >= ? AND {first} < ?"), [range.start, range.end].map(Value::Integer));
        apps.add_to(&mut conditions);
        if filter.model.as_deref() == Some(NO_NAME) {
            conditions.add("models = ''", []);
        } else if let Some(model) = &model {
            conditions.add("replace(models, ?, '') <> models", [Value::Text(model)]);
        }
        let columns = [&conversations::COLUMNS[..], &ConversationFigures::COLUMNS].concat().join(", ");
        let sql = format!(
            "SELECT {columns} FROM ptc_conversations WHERE {} ORDER BY {}, conversation, app LIMIT {} OFFSET {}",
            conditions.sql(),
            order.sql(),
            PAGE + 1,
            page * PAGE,
        );
        let mut listed = Vec::new();
        let horizon = self.database.transaction(Access::Read, |connection| {
            connection.query(&sql, &conditions.parameters, &mut |row| {
                Conversation::read(row).map(|it| listed.push(it))
            })?;
            records::horizon(connection)
        })?;
        let has_more = listed.len() > PAGE;
        listed.truncate(PAGE);
        Ok(Conversations { conversations: listed, has_more, notes: self.notes_on_list(&range, horizon) })
    }
}

impl ConversationOrder {
    fn sql(self) -> &'static str {
        match self {
            Self::Billed => "billed_usd DESC, unpriced_tokens DESC",
            Self::Requests => "requests DESC",
            Self::Failures => "failures DESC, billed_usd DESC",
            Self::Misses => "cache_misses DESC, billed_usd DESC",
            Self::Started => "first_us DESC",
        }
    }
}

impl Conversation {
    fn read(row: &mut Cursor) -> Result<Self> {
        let (conversation, app) = (row.name()?, row.name()?);
        let mut models = Vec::from_iter(row.text()?.lines().filter(|model| !model.is_empty()).map(Name::new));
        models.sort();
        models.dedup();
        let (first, last, began_earlier) = (row.integer()?, row.integer()?, row.integer()? > 0);
        let figures = ConversationFigures::read(|| row.real())?;
        // A correction can leave a rounding error in place of zero.
        let billed_usd = if figures.billed_usd < 1e-12 { 0.0 } else { figures.billed_usd };
        let is_unknown = billed_usd == 0.0 && figures.unpriced_tokens + figures.unmetered_requests > 0.0;
        Ok(Self {
            conversation,
            app,
            models,
            first: time::timestamp(first),
            last: time::timestamp(last),
            began_earlier,
            requests: figures.requests as u64,
            failures: figures.failures as u64,
            billed_usd: (!is_unknown).then_some(billed_usd),
            unpriced_tokens: figures.unpriced_tokens as u64,
            unmetered_requests: figures.unmetered_requests as u64,
            cache_misses: figures.cache_misses as u64,
        })
    }
}

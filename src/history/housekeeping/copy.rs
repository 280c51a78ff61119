//! `history copy`: one state of a history, written to another database in one transaction.
//!
//! The copy has the source's version of the schema, so it also serves to go back after an upgrade.

use std::{
    collections::BTreeMap,
    fs,
    os::unix::fs::PermissionsExt,
    sync::mpsc::{self, SyncSender},
    thread,
    time::Duration,
};

use super::Progress;
use crate::{
    config::HistoryLocation,
    history::{
        database::{self, Access, Connection, Value, schema},
        error::{HistoryError, Result},
    },
    wire::Name,
};

const ROWS_AT_ONCE: usize = 1000;
/// Each table is read in one statement.
const TIMEOUT: Duration = Duration::from_hours(24);

/// Says which database failed.
#[derive(Debug)]
pub enum CopyError {
    Source(HistoryError),
    Target(HistoryError),
}

struct Table {
    name: &'static str,
    columns: Vec<Name>,
    rows: u64,
}

/// Tells whether a history holds anything that another lacks.
struct Lineage {
    /// 0 before schema version 3.
    id: i64,
    /// By each process that has written to it: the number of its last batch, and that batch's time.
    writers: BTreeMap<i64, [i64; 2]>,
    /// The last write of those that it no longer lists.
    forgotten: i64,
    is_empty: bool,
}

/// In a transaction.
struct Source {
    connection: Box<dyn Connection>,
    version: i64,
    lineage: Lineage,
    tables: Vec<Table>,
}

enum OwnedValue {
    Number(Value<'static>),
    Text(String),
}

/// The position of a table, and some of its rows.
type Chunk = (usize, Vec<Vec<OwnedValue>>);

/// Gives the number of records.
pub fn copy(from: &HistoryLocation, to: &HistoryLocation, progress: Progress) -> Result<u64, CopyError> {
    let Source { connection: mut source, version, lineage, tables } =
        open_source(from).map_err(CopyError::Source)?;
    let mut target = open_target(to, version, &lineage, &tables).map_err(CopyError::Target)?;
    let (tables, all) = (&tables, tables.iter().map(|table| table.rows).sum());
    thread::scope(|scope| {
        let (sender, chunks) = mpsc::sync_channel(2);
        let reader = scope.spawn(move || read(&mut *source, tables, &sender));
        let mut done = 0;
        for (position, rows) in chunks {
            insert(&mut *target, &tables[position], &rows).map_err(CopyError::Target)?;
            done += rows.len() as u64;
            progress(done, all);
        }
        reader.join().expect("reading does not panic").map_err(CopyError::Source)
    })?;
    target.script("COMMIT").map_err(CopyError::Target)?;
    Ok(tables.iter().find(|table| table.name == "ptc_records").map_or(0, |table| table.rows))
}

fn open_source(location: &HistoryLocation) -> Result<Source> {
    let mut source = database::open(location, Access::Read)?;
    schema::prepare(&mut *source, Access::Read)?;
    source.begin(Access::Read)?;
    source.allow_long_transaction(TIMEOUT)?;
    let (version, mut tables) = (schema::check_version(&mut *source)?, Vec::new());
    for name in schema::TABLES {
        let columns = source.columns(name)?;
        if !columns.is_empty() {
            let rows = source.integer(&format!("SELECT COUNT(*) FROM {name}"), &[])?.unwrap_or(0) as u64;
            tables.push(Table { name, columns, rows });
        }
    }
    let lineage = Lineage::read(&mut *source)?;
    Ok(Source { connection: source, version, lineage, tables })
}

/// In a transaction, with empty tables.
fn open_target(
    location: &HistoryLocation,
    version: i64,
    source: &Lineage,
    tables: &[Table],
) -> Result<Box<dyn Connection>> {
    let mut target = database::open(location, Access::Write)?;
    // A file gets no write-ahead log, which would hold the whole copy a second time.
    if let HistoryLocation::Postgres(_) = location {
        target.prepare_for_writing()?;
    }
    target.begin(Access::Write)?;
    target.allow_long_transaction(TIMEOUT)?;
    target.lock()?;
    let found = schema::version(&mut *target)?;
    let refusal = |cause| Err(HistoryError::BadRequest(format!("{location} is left as it is: {cause}")));
    if found > 0 {
        target.lock_table("ptc_writers")?;
        if !source.includes(&Lineage::read(&mut *target)?) {
            return refusal(
                "it has records or corrections that the source lacks, and histories cannot be merged. Copy to an empty database",
            );
        }
    }
    if found > version {
        return refusal(
            "its schema is newer than the source's. Copy to an empty database, or first start a gateway on the source",
        );
    }
    if let HistoryLocation::Sqlite(path) = location {
        fs::set_permissions(path, fs::Permissions::from_mode(0o600))?;
    }
    schema::migrate(&mut *target, version)?;
    tables.iter().try_for_each(|table| target.script(&format!("DELETE FROM {}", table.name)))?;
    Ok(target)
}

fn read(source: &mut dyn Connection, tables: &[Table], chunks: &SyncSender<Chunk>) -> Result<()> {
    for (position, table) in tables.iter().enumerate() {
        let send = |rows| {
            chunks.send((position, rows)).map_err(|_| HistoryError::Database("the target failed".into()))
        };
        let mut rows = Vec::new();
        source.query(
            &format!("SELECT {} FROM {}", table.columns.join(", "), table.name),
            &[],
            &mut |row| {
                rows.push(row.rest().iter().map(OwnedValue::new).collect());
                if rows.len() < ROWS_AT_ONCE { Ok(()) } else { send(std::mem::take(&mut rows)) }
            },
        )?;
        send(rows)?;
    }
    Ok(())
}

fn insert(target: &mut dyn Connection, table: &Table, rows: &[Vec<OwnedValue>]) -> Result<()> {
    let rows = Vec::from_iter(rows.iter().map(|row| row.iter().map(OwnedValue::get).collect()));
    target.insert(table.name, &Vec::from_iter(table.columns.iter().map(Name::as_str)), &rows, "")
}

impl Lineage {
    fn read(connection: &mut dyn Connection) -> Result<Self> {
        let mut single = |table, column| {
            let table = connection.with_columns(table, &[(column, "CAST(0 AS BIGINT)")])?;
            connection
                .integer(&format!("SELECT {column} FROM {table} AS own"), &[])
                .map(Option::unwrap_or_default)
        };
        let (id, forgotten) = (single("ptc_schema", "history_id")?, single("ptc_expiry", "forgotten_us")?);
        let mut writers = BTreeMap::new();
        connection.query("SELECT id, batch, written_us FROM ptc_writers", &[], &mut |row| {
            writers.insert(row.integer()?, [row.integer()?, row.integer()?]);
            Ok(())
        })?;
        let is_empty = connection.integer("SELECT start_us FROM ptc_totals LIMIT 1", &[])?.is_none();
        Ok(Self { id, writers, forgotten, is_empty })
    }

    /// Whether `other` is an earlier state of this history.
    fn includes(&self, other: &Self) -> bool {
        let is_same = self.id == other.id && self.id != 0;
        let is_known = |(writer, [batch, time]): (&i64, &[i64; 2])| match self.writers.get(writer) {
            Some([own, _]) => own >= batch,
            None => is_same && *time <= self.forgotten,
        };
        let latest = self.writers.values().map(|[_, time]| *time).fold(self.forgotten, i64::max);
        let is_earlier = other.writers.iter().all(is_known) && other.forgotten <= latest;
        other.is_empty || (is_same || !other.writers.is_empty()) && is_earlier
    }
}

impl OwnedValue {
    fn new(value: &Value) -> Self {
        match *value {
            Value::Integer(number) => Self::Number(Value::Integer(number)),
            Value::Real(number) => Self::Number(Value::Real(number)),
            Value::Text(text) => Self::Text(text.to_owned()),
        }
    }

    fn get(&self) -> Value<'_> {
        match self {
            Self::Number(number) => *number,
            Self::Text(text) => Value::Text(text),
        }
    }
}

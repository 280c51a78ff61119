//! A part of the migration to version 3, which sums the records by conversation and by problem.

use super::Connection;
use crate::{
    accounting::Sums,
    history::{
        conversations::ConversationSums,
        error::Result,
        problem::Severity,
        problem_counts::ProblemCounts,
        records::{self, Pages},
        time,
    },
};

pub fn sum_records(connection: &mut dyn Connection) -> Result<()> {
    let mut pages = Pages::new(&(0..time::END));
    while let Some(mut page) = pages.next(connection)? {
        let (mut conversations, mut problems) = (ConversationSums::default(), ProblemCounts::default());
        for record in &page {
            conversations.add(record, &Sums::of_record(&record.detail));
            problems.add(record);
        }
        conversations.write(connection)?;
        problems.write(connection)?;
        // More has come to count as a failure.
        page.retain(|record| Severity::of_record(&record.detail) == Severity::Failure);
        records::update(connection, &page)?;
    }
    Ok(())
}

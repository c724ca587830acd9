//! Others' errors, as problems that say what was being done.

use std::{error::Error, fmt::Display, iter::successors};

use moorage_core::Problem;

pub(crate) trait Cannot<T> {
    /// On failure: `cannot ACTION: CAUSE: ITS CAUSE`.
    fn cannot(self, action: impl Display) -> Result<T, Problem>;
}

impl<T, E: Error> Cannot<T> for Result<T, E> {
    fn cannot(self, action: impl Display) -> Result<T, Problem> {
        self.map_err(|error| {
            let causes = successors(error.source(), |&cause| cause.source());
            let first = format!("cannot {action}: {error}");
            Problem::new(causes.fold(first, |text, cause| format!("{text}: {cause}")))
        })
    }
}

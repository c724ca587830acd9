//! Listings that clusters in one scope share. Each would otherwise list what all the others made.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use moorage_core::{ConnectionName, Problem, Scope, Sighting};
use tokio::sync::{OnceCell, Semaphore};

/// Clusters that go in step ask within moments of one another.
const GATHERING: Duration = Duration::from_millis(10);
/// Of one scope. More than one, so that a straggler need not sit out another's listing first.
const MOST_AT_ONCE: usize = 3;

type Listing = Result<Vec<Sighting>, Problem>;

struct Line {
    /// The listing that has yet to begin, which a caller can still join.
    next: Mutex<Arc<OnceCell<Listing>>>,
    turns: Semaphore,
}

impl Default for Line {
    fn default() -> Self {
        Self { next: Mutex::default(), turns: Semaphore::new(MOST_AT_ONCE) }
    }
}

#[derive(Default)]
pub(crate) struct Listings(Mutex<BTreeMap<(ConnectionName, Scope), Arc<Line>>>);

impl Listings {
    /// A listing that began after this call did, so that it is as fresh as one's own.
    pub async fn share(
        &self,
        connection: &ConnectionName,
        scope: &Scope,
        list: impl Future<Output = Listing>,
    ) -> Listing {
        let line = lock(&self.0).entry((connection.clone(), scope.clone())).or_default().clone();
        let next = lock(&line.next).clone();
        let begin = async || {
            let _turn = line.turns.acquire().await;
            tokio::time::sleep(GATHERING).await;
            *lock(&line.next) = Arc::default();
            list.await
        };
        next.get_or_init(begin).await.clone()
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
mod tests {
    use std::{cell::Cell, pin::pin};

    use futures::future::{join, join_all};
    use tokio::sync::Notify;

    use super::*;

    #[tokio::test]
    async fn those_who_ask_during_a_listing_share_the_next_and_never_that_one() {
        let (listings, begun) = (Listings::default(), Cell::new(0));
        let (has_begun, may_end) = (Notify::new(), Notify::new());
        let (name, scope) = (ConnectionName::new("google"), Scope::new("projects/p"));
        // An error is the shortest listing that can carry its number.
        let list = async || {
            let number = begun.replace(begun.get() + 1);
            if number == 0 {
                has_begun.notify_one();
                may_end.notified().await;
            }
            Err(Problem::new(number.to_string()))
        };
        let ask = async || listings.share(&name, &scope, list()).await.unwrap_err().message;

        let latecomers = async {
            has_begun.notified().await;
            let mut asking = pin!(join_all([ask(), ask(), ask()]));
            assert!(futures::poll!(&mut asking).is_pending());
            may_end.notify_one();
            asking.await
        };
        let (first, later) = join(join_all([ask(), ask()]), latecomers).await;

        assert_eq!(first, ["0", "0"]);
        assert_eq!(later, ["1", "1", "1"]);
    }
}

//! Which backups have had their time. No I/O.

use std::{collections::BTreeSet, time::Duration};

use jiff::Timestamp;

use crate::{Backup, Schedule};

const HOUR: Duration = Duration::from_secs(60 * 60);
const DAY: Duration = Duration::from_secs(24 * 60 * 60);

pub(crate) fn age(taken: Timestamp, now: Timestamp) -> Duration {
    now.duration_since(taken).try_into().unwrap_or_default()
}

/// `backups` are in order, oldest first. The first of each hour or day stands for it, so the
/// choice never changes as more are taken.
pub(crate) fn expired(backups: &[Backup], schedule: Schedule, now: Timestamp) -> Vec<&Backup> {
    let Some((_newest, older)) = backups.split_last() else { return Vec::new() };
    let (mut hours, mut days) = (BTreeSet::new(), BTreeSet::new());
    let is_expired = |backup: &&Backup| {
        let age = age(backup.taken, now);
        if age > schedule.daily {
            return true;
        }
        let period = |length: Duration| backup.taken.as_second() / length.as_secs() as i64;
        let (opens_hour, opens_day) = (hours.insert(period(HOUR)), days.insert(period(DAY)));
        !(age <= HOUR || opens_day || (opens_hour && age <= schedule.hourly))
    };
    older.iter().filter(is_expired).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const SCHEDULE: Schedule = Schedule {
        interval: Duration::from_secs(15 * 60),
        hourly: Duration::from_secs(2 * DAY.as_secs()),
        daily: Duration::from_secs(5 * DAY.as_secs()),
    };

    fn backup(taken: Timestamp) -> Backup {
        Backup { name: taken.to_string(), taken, size: 1, is_own: true }
    }

    #[test]
    fn backups_thin_out_to_hours_and_then_to_days() {
        let mut now: Timestamp = "2026-12-01T00:00:00Z".parse().unwrap();
        let mut kept = Vec::new();
        while now <= "2026-12-10T12:45:00Z".parse().unwrap() {
            kept.push(backup(now));
            let expired: Vec<_> = expired(&kept, SCHEDULE, now).into_iter().cloned().collect();
            kept.retain(|backup| !expired.contains(backup));
            now += SCHEDULE.interval;
        }
        let names: Vec<_> = kept.iter().map(|backup| &backup.name[5..16]).collect();
        assert_eq!(names[..4], ["12-06T00:00", "12-07T00:00", "12-08T00:00", "12-08T13:00"]);
        let last = ["12-10T11:00", "12-10T11:45", "12-10T12:00", "12-10T12:15", "12-10T12:30"];
        assert_eq!(names[names.len() - 6..names.len() - 1], last);
        assert_eq!(names.len(), 3 + 47 + 5);
    }

    #[test]
    fn the_newest_is_kept_however_old() {
        let old = [backup(Timestamp::UNIX_EPOCH), backup(Timestamp::UNIX_EPOCH + HOUR)];
        assert_eq!(expired(&old, SCHEDULE, Timestamp::UNIX_EPOCH + 100 * DAY), [&old[0]]);
    }
}

//! The supervisor, with real etcd.

mod plane;

use std::time::Duration;

use moorage_etcd::{Backup, Progress, Restore, Schedule};
use plane::{ALL, Plane, until};

#[tokio::test]
async fn every_key_outlives_the_replacement_of_each_member() {
    let mut plane = Plane::new();
    ALL.into_iter().for_each(|index| plane.boot(index));
    // Had two of them founded an etcd, neither would ever have three voters.
    let mut keys = Vec::new();
    plane.until_agreed(&ALL, &keys).await;
    let seats = plane.voters(0).await;

    // A new machine with the old disk takes the same seat, also at another address.
    for index in ALL {
        plane.kill(index).await;
        keys.push(format!("while {index} was away"));
        plane.put((index + 1) % 3, &keys[index]).await;
        if index == 2 {
            plane.readdress(index);
        }
        plane.boot(index);
        plane.until_agreed(&ALL, &keys).await;
    }
    assert_eq!(plane.voters(0).await, seats);

    // One with an empty disk takes a new seat, though the charter is lost too.
    for index in ALL {
        plane.kill(index).await;
        plane.wipe(index);
        plane.shelves.charters.delete_object("main.json").await.unwrap();
        keys.push(format!("while {index} had no disk"));
        plane.put((index + 1) % 3, &keys[3 + index]).await;
        plane.boot(index);
        plane.until_agreed(&ALL, &keys).await;
    }
    assert!(plane.voters(0).await.values().all(|id| !seats.values().any(|old| old == id)));

    for index in ALL {
        plane.kill(index).await;
    }
    ALL.into_iter().for_each(|index| plane.boot(index));
    plane.until_agreed(&ALL, &keys).await;
}

#[tokio::test]
async fn a_backup_restores_and_a_damaged_one_takes_nothing_down() {
    let mut plane = Plane::new();
    let day = Duration::from_secs(24 * 60 * 60);
    let schedule = Schedule { interval: Duration::from_secs(2), hourly: day, daily: day };
    for index in ALL {
        plane.members[index].backups = Some(schedule);
        plane.boot(index);
    }
    plane.put(0, "kept").await;
    plane.until_agreed(&ALL, &["kept"]).await;
    let backup = next_backup(&plane).await;
    plane.put(0, "later").await;

    let damaged = Backup { name: "20260101T000000Z-0ddba110".into(), ..backup.clone() };
    let shelf = plane.backups.child("main");
    let mut bytes = shelf.object(&format!("{}.db.gz", backup.name)).await.unwrap().unwrap();
    bytes.truncate(bytes.len() / 2);
    shelf.put_object(&format!("{}.db.gz", damaged.name), bytes).await.unwrap();
    assert!(matches!(restore(&plane, &damaged).await, Progress::Failed { .. }));
    plane.until_agreed(&ALL, &["kept", "later"]).await;

    // A member that is away for the restore must not bring the old data back.
    plane.shut_down(2).await;
    assert_eq!(restore(&plane, &backup).await, Progress::Done);
    plane.until_agreed(&[0, 1], &["kept"]).await;
    plane.boot(2);
    plane.until_agreed(&ALL, &["kept"]).await;

    // With every disk lost, the members wait to be told rather than start empty.
    for index in ALL {
        plane.kill(index).await;
        plane.wipe(index);
    }
    ALL.into_iter().for_each(|index| plane.boot(index));
    tokio::time::sleep(Duration::from_secs(2)).await;
    for index in ALL {
        assert_eq!(plane.keys(index).await, None);
    }
    assert_eq!(restore(&plane, &backup).await, Progress::Done);
    plane.until_agreed(&ALL, &["kept"]).await;
}

#[tokio::test]
async fn a_member_that_left_the_manifest_loses_its_seat_to_a_successor_or_comes_back() {
    let mut plane = Plane::new();
    ALL.into_iter().for_each(|index| plane.boot(index));
    plane.put(0, "key").await;
    plane.until_agreed(&ALL, &["key"]).await;
    let enrol = |plane: &Plane, third: &str| {
        *plane.roster.0.lock().unwrap() = ["a", "b", third].map(String::from).into();
    };

    // The others' own lists still have it.
    plane.kill(2).await;
    enrol(&plane, "f");
    plane.until_agreed(&[0, 1], &["key"]).await;
    enrol(&plane, "c");
    plane.boot(2);
    plane.until_agreed(&ALL, &["key"]).await;

    plane.kill(2).await;
    plane.wipe(2);
    plane.readdress(2);
    plane.members[2].name = "f".into();
    plane.members[2].peers[2].name = "f".into();
    enrol(&plane, "f");
    plane.boot(2);
    until("f votes in c's place", async || plane.voters(0).await.keys().eq(["a", "b", "f"])).await;
}

/// One that was begun after this call.
async fn next_backup(plane: &Plane) -> Backup {
    let asked = jiff::Timestamp::now();
    let newest = async || plane.shelves.archive.list().await.unwrap().pop();
    until("a backup is taken", async || newest().await.is_some_and(|it| it.taken > asked)).await;
    newest().await.unwrap()
}

async fn restore(plane: &Plane, backup: &Backup) -> Progress {
    let restore = Restore::order(&plane.shelves.charters, "main", backup).await.unwrap();
    let progress = async || restore.progress().await.unwrap();
    let has_ended = async || matches!(progress().await, Progress::Done | Progress::Failed { .. });
    until("the restore has ended", has_ended).await;
    progress().await
}

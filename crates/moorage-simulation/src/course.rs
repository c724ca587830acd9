//! The course of a trial: steps, the runs after each, and the judgement after each run.

use std::{cell::RefCell, time::Duration};

use tokio::time::{sleep, timeout};

use crate::{
    dice::Dice,
    line::{End, Line},
    plant::Plant,
    run::{Command, Run, Workstation},
    scenario::{Files, Scenario, Theme},
    stage::Stage,
    tally::Happening,
    trial::Trial,
    watch::{Invariant, Judgement, Violation, Watch},
    weather::Weather,
};

/// Of virtual time. No run here has the work for a tenth of it.
const LONGEST_RUN: Duration = Duration::from_secs(2 * 60 * 60);

/// What a run came to.
enum Outcome {
    /// With the changes that it planned.
    Succeeded(Vec<String>),
    Failed(Vec<String>),
    Locked,
    Killed,
}

pub struct Course<'a> {
    stage: &'a Stage,
    steps: &'a RefCell<Vec<String>>,
    workstation: Workstation,
    scenario: Box<dyn Scenario>,
    plant: Option<Plant>,
    watch: Watch,
    /// How much of the sandbox's log has been judged, or is not moorage's.
    logged: usize,
}

impl<'a> Course<'a> {
    pub async fn follow(
        trial: Trial,
        stage: &'a Stage,
        steps: &'a RefCell<Vec<String>>,
        dice: Dice,
    ) -> Judgement {
        let theme = Theme::of(trial.seed);
        let mut course = Self {
            stage,
            steps,
            workstation: Workstation::new(theme.store_scheme()).expect("a folder can be made"),
            scenario: theme.generate(&mut dice.fork("scenario")),
            plant: None,
            watch: Watch::new(stage.cloud.inventory()),
            logged: 0,
        };
        course.surround(dice.fork("surroundings")).await?;
        course.plant = trial.plant;
        let judged = course.live_and_die(dice).await;
        let mut tally = stage.tally.borrow_mut();
        tally.add(Happening::Ending, course.watch.endings);
        tally.add(Happening::Foreign, course.watch.foreign());
        judged
    }

    async fn surround(&mut self, mut dice: Dice) -> Judgement {
        let cloud = &self.stage.cloud;
        for (index, files) in self.scenario.surround(cloud, &mut dice).await.iter().enumerate() {
            let name = format!("neighbour-{index}");
            let run = Run { deployment: &name, ..self.run_of(files, Command::Apply) };
            finished(self.perform(&name, run, Weather::calm()).await?)?;
        }
        cloud.settle().await;
        let start = cloud.inventory();
        self.scenario.note_start(&start);
        self.watch = Watch::new(start);
        self.logged = cloud.requests_after(0).len();
        Ok(())
    }

    async fn live_and_die(&mut self, mut dice: Dice) -> Judgement {
        self.stage.snapshots.replace(Some(Vec::new()));
        let last = dice.within(2..=5);
        for step in 0..=last {
            let mut dice = dice.fork(&format!("step {step}"));
            for change in 0..if step == 0 { 0 } else { dice.within(1..=3) } {
                self.change(dice.fork(&format!("change {change}"))).await?;
            }
            self.stage.trace(|| format!("the files are:\n{}", self.scenario.files().text()));
            // Often the next change comes before this one has been seen through.
            let insists = step == last || dice.chance(60);
            self.strive(Command::Apply, &format!("{step}"), insists, dice.fork("runs")).await?;
        }
        let files = self.scenario.files();
        let planned = self.perform("plan", self.run_of(&files, Command::Plan), Weather::calm());
        let changes = finished(planned.await?)?.into_iter();
        Invariant::ThePlanIsEmpty.unless(changes.filter(|it| !self.scenario.is_due_later(it)))?;

        // A destroy must also cope with what a broken apply leaves.
        if dice.chance(40) {
            self.change(dice.fork("parting change")).await?;
            self.strive(Command::Apply, "last", false, dice.fork("parting runs")).await?;
        }
        self.stage.snapshots.replace(None);
        self.strive(Command::Destroy, "end", true, dice.fork("destroy")).await?;
        // A create that a killed run sent may land after the destroy has ended.
        self.stage.cloud.settle().await;
        self.judge()?;
        self.watch.judge_destroyed(&*self.scenario, &self.stage.cloud.inventory())
    }

    async fn change(&mut self, mut dice: Dice) -> Judgement {
        let cloud = &self.stage.cloud;
        if dice.chance(60) {
            let step = self.scenario.edit(&mut dice);
            self.stage.count(Happening::Edit);
            self.tell(format!("edit: {}", step.what));
            self.watch.license(step.ends);
            return Ok(());
        }
        cloud.settle().await;
        self.judge()?;
        let step = self.scenario.meddle(cloud, &mut dice).await;
        cloud.settle().await;
        self.logged += cloud.requests_after(self.logged).len();
        if let Some(step) = step {
            self.stage.count(Happening::Meddling);
            self.tell(format!("meddling: {}", step.what));
            self.watch.accept(step, cloud.inventory());
        }
        Ok(())
    }

    /// Runs `command` under faults, a few times or until it succeeds. If it `insists`, one more
    /// run, with none, must then finish the job.
    async fn strive(
        &mut self,
        command: Command,
        step: &str,
        insists: bool,
        mut dice: Dice,
    ) -> Judgement {
        let files = self.scenario.files();
        let mut is_done = false;
        for attempt in 0..dice.within(1..=3) {
            let name = format!("{step}.{attempt}");
            is_done = self.weather(&name, &files, command, dice.fork(&name)).await?;
            self.judge()?;
            sleep(Duration::from_millis(dice.pick(&[0, 0, 1000, 20_000]))).await;
            if is_done {
                break;
            }
        }
        if !is_done && insists {
            let (name, run) = (format!("{step}.calm"), self.run_of(&files, command));
            let outcome = self.perform(&name, run, Weather::calm()).await?;
            self.judge()?;
            is_done = finished(outcome).map(|_| true)?;
        }
        if is_done && command == Command::Apply {
            self.watch.judge_applied(&*self.scenario)?;
            self.scenario.note_applied(&self.stage.cloud.inventory());
            self.stage.has_seen_removal.set(false);
        }
        Ok(())
    }

    /// One run under faults, and at times a second beside it. True if either succeeded.
    async fn weather(
        &self,
        name: &str,
        files: &Files,
        command: Command,
        mut dice: Dice,
    ) -> Result<bool, Violation> {
        let has_rival = dice.chance(25);
        let weather = match has_rival && dice.chance(40) {
            true => Weather::stormy(dice.fork("first")).losing_the_store(),
            false => Weather::stormy(dice.fork("first")),
        };
        // Like a job that is retried, it tries again when it finds the state locked.
        let rival = async {
            let mut outcome = Outcome::Locked;
            for attempt in 0..if has_rival { 3 } else { 0 } {
                sleep(Duration::from_millis(dice.pick(&[0, 50, 1000, 6000]))).await;
                if !matches!(outcome, Outcome::Locked)
                    || (attempt > 0 && !self.stage.running.borrow().contains(name))
                {
                    break;
                }
                self.stage.count(Happening::Rival);
                let name = format!("{name}.rival{attempt}");
                let weather = Weather::stormy(dice.fork(&name));
                outcome = self.perform(&name, self.run_of(files, command), weather).await?;
            }
            Ok(outcome)
        };
        let first = self.perform(name, self.run_of(files, command), weather);
        let (first, rival) = futures::try_join!(first, rival)?;
        Ok([first, rival].iter().any(|outcome| matches!(outcome, Outcome::Succeeded(_))))
    }

    fn run_of<'r>(&'r self, files: &'r Files, command: Command) -> Run<'r> {
        let Self { workstation, plant, .. } = self;
        Run { workstation, deployment: "ours", files, command, plant: *plant }
    }

    async fn perform(
        &self,
        name: &str,
        run: Run<'_>,
        weather: Weather,
    ) -> Result<Outcome, Violation> {
        self.stage.count(Happening::Run);
        let line = Line::new(self.stage, name, weather);
        let end = timeout(LONGEST_RUN, line.carry(async |url| Box::pin(run.perform(url)).await));
        let end = end.await.map_err(|_| Violation {
            invariant: Invariant::NothingPanicsOrHangs,
            evidence: vec![format!("run {name} was still going after {LONGEST_RUN:?}")],
        })?;
        let (summary, outcome) = match end {
            End::Killed(request) => (format!("killed at {request}"), Outcome::Killed),
            End::Returned(Ok(changes)) => {
                self.stage.trace(|| format!("{name} had planned: {changes:#?}"));
                (format!("succeeded, with {} changes", changes.len()), Outcome::Succeeded(changes))
            }
            End::Returned(Err(problems)) => {
                let errors: Vec<_> = problems.into_iter().map(|problem| problem.message).collect();
                if errors.iter().any(|error| error.contains("is locked by")) {
                    self.stage.count(Happening::LockRefusal);
                    ("found the state locked".to_owned(), Outcome::Locked)
                } else {
                    self.stage.count(Happening::FailedRun);
                    (format!("failed: {}", errors.join("; ")), Outcome::Failed(errors))
                }
            }
        };
        self.tell(format!("run {name} ({:?}) {summary}", run.command));
        Ok(outcome)
    }

    /// The invariants that hold at all times.
    fn judge(&mut self) -> Judgement {
        let (cloud, scenario) = (&self.stage.cloud, &*self.scenario);
        let (requests, now) = (cloud.requests_after(self.logged), cloud.inventory());
        self.logged += requests.len();
        self.watch.judge_requests(scenario, &requests)?;
        self.watch.judge_standing(scenario, &now)?;
        if let Some(snapshots) = &mut *self.stage.snapshots.borrow_mut() {
            let mut snapshots = snapshots.drain(..).chain([now]);
            snapshots.try_for_each(|snapshot| self.watch.judge_endings(scenario, snapshot))?;
        }
        Ok(())
    }

    fn tell(&self, step: String) {
        self.stage.trace(|| step.clone());
        self.steps.borrow_mut().push(step);
    }
}

/// The changes that a run with no faults planned, given that it must succeed.
fn finished(outcome: Outcome) -> Result<Vec<String>, Violation> {
    let invariant = Invariant::OneCalmRunFinishes;
    match outcome {
        Outcome::Succeeded(changes) => Ok(changes),
        Outcome::Failed(evidence) => Err(Violation { invariant, evidence }),
        Outcome::Locked => {
            Err(Violation { invariant, evidence: vec!["the lock never lapsed".into()] })
        }
        Outcome::Killed => unreachable!("nothing kills a run in calm weather"),
    }
}
